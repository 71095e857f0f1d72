"""Named theorems, lemmas and the shared checker in the exports for Coq and Lean. soscert, coqc and
lean must be on the PATH.
"""

import json
import os
import re
from unittest import mock

from scratch import ACCEPT, TemporaryDirectoryTestCase

LIBRARY = """
lemma inverse_sum
  vars t
  assume t > 0
  prove t + 1/t >= 2 and 1/t > 0
end
lemma split
  vars a b
  assume a*b = 0
  prove a = 0 or b = 0
end
"""
LEMMA = "lemma {name}; vars t; prove t^2 + {constant} > 0; end\n"
PROGRAM = "vars x\nunknown t\nrequire x^2 + 2*x >= t\nmaximize t\n"

# The source of each theorem, and its proposition in Coq and in Lean.
STATEMENTS = {
    "both": (
        "u^2+v^2 = 0 |- u = 0 and v = 0",
        r"forall u v : R, u ^ 2 + v ^ 2 = 0 -> u = 0 /\ v = 0",
        "∀ u v : R, u ^ (2 : Nat) + v ^ (2 : Nat) = 0 → u = 0 ∧ v = 0",
    ),
    "goal_alternative": (
        "t != 0 |- 1/t < 0 or 1/t > 0",
        r"forall t : R, t <> 0 -> t <> 0 /\ (1 / t < 0 \/ 1 / t > 0)",
        "∀ t : R, t ≠ 0 → t ≠ 0 ∧ (1 / t < 0 ∨ 1 / t > 0)",
    ),
    "hypothesis_alternative": (
        "t != 0, 1/t < 0 or 1/t > 1 |- t < 1",
        r"forall t : R, t <> 0 -> (1 / t < 0 \/ 1 / t > 1) -> t < 1",
        "∀ t : R, t ≠ 0 → (1 / t < 0 ∨ 1 / t > 1) → t < 1",
    ),
    "nested": (
        "x > 0 |- 1/sqrt(x) > 0",
        r"forall x : R, x > 0 -> x >= 0 /\ sqrt x <> 0 /\ 1 / sqrt x > 0",
        "∀ x : R, x > 0 → x ≥ 0 ∧ ∀ root1 : R, root1 ≥ 0 → root1 ^ (2 : Nat) = x → "
        "root1 ≠ 0 ∧ 1 / root1 > 0",
    ),
    "steps": (
        "assume x > 0; have g: 1/x > 0; have sqrt(x) > 0; prove x + x^2 > 0",
        "forall x : R, x > 0 -> x + x ^ 2 > 0",
        "∀ x : R, x > 0 → x ≥ 0 ∧ ∀ root1 : R, root1 ≥ 0 → root1 ^ (2 : Nat) = x → "
        "x + x ^ (2 : Nat) > 0",
    ),
    "false_conjunct": (
        "x > 0 |- x > 1 and 1/x > 0",
        r"~ (forall x : R, x > 0 -> x > 1 /\ 1 / x > 0)",
        "¬ (∀ x : R, x > 0 → x > 1 ∧ 1 / x > 0)",
    ),
    "undefined": (
        "x >= 0 |- x + 1 > 0 and 1/x > 0",
        "~ (forall x : R, x >= 0 -> x <> 0)",
        "¬ (∀ x : R, x ≥ 0 → x ≠ 0)",
    ),
}


class Developments:
    """What must hold of both assistants."""

    def setUp(self):
        super().setUp()
        environment = mock.patch.dict(os.environ, LEAN_PATH=str(self.directory))
        environment.start()
        self.addCleanup(environment.stop)

    def write_file(self, name, text):
        (self.directory / name).write_text(text)

    def read_module(self, module):
        return (self.directory / f"{module}.{self.extension}").read_text()

    def export_module(self, module, *arguments, codes=(0,)):
        output = f"{module}.{self.extension}"
        return self.run_command(
            "soscert", "export", *arguments, "--to", self.target, "-o", output, codes=codes
        )

    def read_propositions(self, module):
        matches = re.findall(self.theorem_pattern, self.read_module(module), flags=re.S | re.M)
        return {name: " ".join(proposition.split()) for name, proposition in matches}

    def check_client(self, text):
        self.write_file(f"Client.{self.extension}", text)
        self.compile_module("Client")

    def test_several_inputs_have_their_statements_and_one_checker(self):
        for name, (source, *_) in STATEMENTS.items():
            self.write_file(f"{name}.sos", source)
        output = self.export_module("All", *(f"{name}.sos" for name in STATEMENTS), codes=(1,))
        self.assertIn("false_conjunct, which is the NEGATION", output)
        expected = {name: row[self.column] for name, row in STATEMENTS.items()}
        self.assertEqual(self.read_propositions("All"), expected)
        self.assertEqual(self.read_module("All").count("A small checker"), 1)
        self.compile_module("All")

    def test_self_contained_exports_import_together(self):
        self.write_file("lib.sos", LIBRARY)
        for module, constant, goal in [
            ("First", 1, "cbrt(x) >= min(abs(x), 1)"),
            ("Second", 2, "min(abs(x), 1) >= 1"),
        ]:
            lemma = LEMMA.format(name="helper", constant=constant)
            statement = f"assume x >= 1; use inverse_sum(x); prove {goal}"
            self.write_file("problem.sos", f"import lib.sos\n{lemma}{statement}")
            self.export_module(module, "problem.sos", "--name", module.lower())
            self.compile_module(module)
        self.check_client(self.self_contained_client)

    def test_exports_import_one_checker(self):
        checker = ["--checker", f"Shared.{self.extension}"]
        self.export_module("First", "abs(x) >= x", "--name", "first", *checker)
        inputs = ["abs(x) + 1 > abs(x)", "x > 0 |- sqrt(x) > 0", "x > 0"]
        names = [f"--name={name}" for name in ("second", "positive", "denied")]
        output = self.export_module("Second", *inputs, *names, *checker, codes=(1,))
        self.assertIn("reused", output)
        self.assertNotIn("A small checker", self.read_module("Second"))
        for module in ["Shared", "First", "Second"]:
            self.compile_module(module)
        self.check_client(self.shared_client)

    def test_lemmas_keep_their_names_unless_reserved_or_in_use(self):
        self.write_file("lib.sos", LIBRARY)
        lemmas = [LEMMA.format(name=name, constant=1) for name in ("helper", "fun", "R", "program")]
        use = "assume x*(y-1) = 0; use split(x, y-1); prove x*y = x"
        self.write_file("am-gm.sos", f"import lib.sos\n{''.join(lemmas)}{use}")
        self.write_file("other.sos", LEMMA.format(name="helper", constant=2))
        self.write_file("program.sos", PROGRAM)
        self.export_module("All", "lib.sos", "am-gm.sos", "other.sos", "program.sos")
        propositions = self.read_propositions("All")
        lemma_names = ["inverse_sum", "split", "helper", self.escaped_keyword, "R_", "program"]
        result_names = ["lib", "am_gm", "other", "program_constraint1"]
        self.assertEqual(list(propositions), [*lemma_names, "helper_", *result_names])
        self.assertEqual(propositions["inverse_sum"], self.inverse_sum)
        self.compile_module("All")

    def test_a_foreign_checker_file_is_not_overwritten(self):
        checker = f"Shared.{self.extension}"
        self.write_file(checker, "the user's text")
        output = self.export_module("First", "x^2 >= 0", "--checker", checker, codes=(2,))
        self.assertIn("not overwritten", output)
        self.assertEqual(self.read_module("Shared"), "the user's text")
        self.assertFalse((self.directory / f"First.{self.extension}").exists())

    def test_invalid_names_are_rejected(self):
        for name in ["", "a b", "1st", "a.b", "R", "Soscert_x", "x : False", "a»"]:
            with self.subTest(name):
                output = self.export_module("First", "x^2 >= 0", f"--name={name}", codes=(2,))
                self.assertIn("cannot be the name of a theorem", output)
        for arguments, expected in [
            (["--name=a", "--name=b"], "the number of inputs is 1"),
            (["y^2 >= 0"], "needs a --name"),
            (["y^2 >= 0", "--name=a", "--name=a"], "two inputs have the name a"),
            ([f"--checker=a-b.{self.extension}"], "cannot be the name of a module"),
            ([f"--checker=First.{self.extension}"], "two outputs have this name"),
        ]:
            with self.subTest(expected):
                output = self.export_module("First", "x^2 >= 0", *arguments, codes=(2,))
                self.assertIn(expected, output)

    def test_the_json_summary_lists_each_input(self):
        output = self.export_module(
            "All", "x^2 >= 0", "x >= 0", "--name=a", "--name=b", "--json", codes=(1,)
        )
        claims = [summary["claim"] for summary in json.loads(output)["theorems"]]
        self.assertEqual(claims, ["proved", "refuted"])


class Coq(Developments, TemporaryDirectoryTestCase):
    target = "coq"
    extension = "v"
    column = 1
    theorem_pattern = r"^Theorem (\S+) :\n(.*?)\.\nProof\. exact"
    escaped_keyword = "fun_"
    inverse_sum = r"forall t : R, t > 0 -> t <> 0 /\ t + 1 / t >= 2 /\ 1 / t > 0"
    self_contained_client = """
Require Import Reals First Second.
Open Scope R_scope.
Goal forall x, x >= 1 -> root 3 x >= 1.
Proof. exact (fun x h => Rge_trans _ _ _ (first x h) (second x h)). Qed.
Check (First.helper : forall t, t ^ 2 + 1 > 0).
Check (Second.helper : forall t, t ^ 2 + 2 > 0).
Check inverse_sum.
"""
    shared_client = """
Require Import Reals First Second.
Goal forall x, (Rabs x + 1 > x)%R.
Proof. exact (fun x => Rgt_ge_trans _ _ _ (second x) (first x)). Qed.
"""

    def compile_module(self, module):
        self.run_command("coqc", f"{module}.v")

    def test_named_recoveries_are_in_one_file(self):
        inputs = [ACCEPT / "exact.json", "x^2 >= 0", ACCEPT / "exact-zero.json"]
        self.export_module("All", *inputs, "--name=first", "--name=square", "--name=second")
        checks = "Check first_dual. Check first_attained. Check first. Check square. Check second."
        self.check_client(self.read_module("All") + checks)


class Lean(Developments, TemporaryDirectoryTestCase):
    target = "lean"
    extension = "lean"
    column = 2
    theorem_pattern = r"^theorem (\S+) \{R : Type _\}.*?OrderedRing R\] :\n(.*?) :=\n"
    escaped_keyword = "«fun»"
    inverse_sum = "∀ t : R, t > 0 → t ≠ 0 ∧ t + 1 / t ≥ 2 ∧ 1 / t > 0"
    self_contained_client = """
import First
import Second
example (x r : Rat) (h : x ≥ 1) (e : r ^ 3 = x) : r ≥ 1 := by
  with_reducible exact Rat.le_trans (second x h) (first x r h e)
example (t : Rat) : t ^ 2 + 1 > 0 := first.helper t
example (t : Rat) : t ^ 2 + 2 > 0 := second.helper t
"""
    shared_client = """
import First
import Second
example (x : Rat) : SoscertChecker.absolute x + 1 > x := Std.lt_of_le_of_lt (first x) (second x)
example (x : Rat) (h : x > 0) : x ≥ 0 := (positive x h).1
"""

    def compile_module(self, module):
        self.assertEqual(self.run_command("lean", f"{module}.lean", "-o", f"{module}.olean"), "")
