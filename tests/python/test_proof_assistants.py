"""The exports for Coq and Lean. soscert, coqc and lean must be on the PATH, and the library in
formal/ installed.
"""

import json
import re

from scratch import ACCEPT, GALLERY, ROOT, TemporaryDirectoryTestCase


class Theorems:
    """What must hold of both assistants."""

    def export_theorem(self, source, codes=(0,)):
        self.run_command(
            "soscert", "export", source, "--to", self.target, "-o", self.file, codes=codes
        )
        return (self.directory / self.file).read_text() if codes != (2,) else None

    def check_theorem(self, text, codes=(0,)):
        (self.directory / self.file).write_text(text)
        return self.run_command(self.program, self.file, codes=codes)

    def replace_text(self, text, old, new):
        self.assertIn(old, text)
        return text.replace(old, new)

    def test_every_kind_of_certificate_is_accepted(self):
        names = [
            "refuted",
            "minimum",
            "exact",
            "exact-gram",
            "exact-gram-degree-6",
            "bounds-penalised",
        ]
        paths = [*sorted(ACCEPT.glob("proved*.json")), *(ACCEPT / f"{name}.json" for name in names)]
        for path in [
            *paths,
            GALLERY / "lemma-4.7-structured.json",
            GALLERY / "lemma-4.7-printed-n3.json",
        ]:
            with self.subTest(path.name):
                self.assertEqual(self.check_theorem(self.export_theorem(path)), "")

    def test_every_operation_is_accepted(self):
        for statement in [
            "a, b, c > 0 |- a/(b + c) + b/(a + c) + c/(b + a) >= 3/2",
            "min(x, y, z) <= (x + y + z)/3 + abs(-2)*max(x, 0)^0",
            "x < 0 or 1 < x < 2 or x = 7 |- x^2 > x",
            "x*y = 0 |- x = 0 or y <= 0 or y > 1/-2",
            "x, y >= 0 |- cbrt(x^2*y) <= (2*x + y)/3",
            "1/x > 1, sqrt(x) != -0 |- x^(1/4) + x^-2 >= sqrt(0) - sqrt(2)",
            "assume x > 0; minimize x + 1/x",
            "x > 1, x < 0 |- false",
            "2 > 1",
            "x^2 >= -x^2*y^2 - y^4",
        ]:
            with self.subTest(statement):
                self.assertEqual(self.check_theorem(self.export_theorem(statement)), "")

    def test_counterexamples_are_accepted_unless_they_are_irrational(self):
        for statement in [
            "x >= 0 |- 1/x > 0",
            "x = -8 or x = 27 |- cbrt(x)/abs(x) >= 0",
            "sqrt(x - 1) >= 0",
            "1 > 2",
        ]:
            with self.subTest(statement):
                self.assertEqual(self.check_theorem(self.export_theorem(statement, codes=(1,))), "")
        self.export_theorem("x^2 = 3, x > 0 |- x > 7/4", codes=(2,))

    def test_a_false_statement_is_rejected_even_if_its_syntax_tree_matches(self):
        for statement, old, new in [
            ("x^2 + 1 >= 2*x", 2, 3),
            ("x^2 + 1 >= 3*x", 3, 2),
            ("1/x > 5 |- 5*x < 1", 5, 6),
        ]:
            with self.subTest(statement):
                text = self.replace_text(
                    self.export_theorem(statement, codes=(0, 1)), f"{old} * x", f"{new} * x"
                )
                self.check_theorem(text, codes=(1,))
                consistent_text = re.sub(rf"Mul \((\.?)Num {old}\)", rf"Mul (\1Num {new})", text)
                self.assertNotEqual(consistent_text, text)
                self.check_theorem(consistent_text, codes=(1,))

    def test_a_goal_that_may_be_undefined_is_rejected(self):
        text = self.export_theorem("x > 0 |- 1/x >= 0")
        for old, new in self.weakened_hypothesis:
            text = self.replace_text(text, old, new)
        self.check_theorem(text, codes=(1,))

    def test_names_stay_names_and_no_axiom_is_added(self):
        self.check_theorem(
            self.export_theorem(
                "vars root1 root v0; assume root1, root, v0 > 0; "
                "prove sqrt(root1) + cbrt(root) + v0 > 0"
            )
        )
        names = "fun Type R S O env H0 Soscert rfl in in_ α λ x' _ v0 Eq Nat Int List alias"
        text = self.export_theorem(
            f"vars {names}; prove ({' + '.join(names.split())})^2 + 1/7^300 > 0"
        )
        self.assertNotRegex(text, "Admitted|Axiom|admit|sorry|native_")
        self.assert_has_only_standard_axioms(text)

    def test_a_high_power_has_a_short_proof(self):
        text = self.export_theorem("((x^2+1)^2 + (y^2+1)^2 + 2*(x+y+1)^2 - 2.68849736)^5 >= 0")
        self.assertLess(len(text), 100_000)
        self.check_theorem(text)


class Lean(Theorems, TemporaryDirectoryTestCase):
    target, program, file = "lean", "lean", "theorem.lean"
    weakened_hypothesis = (("x > 0 →", "x ≥ 0 →"), ("(.Var 0) .Above", "(.Var 0) .AtLeast"))

    def assert_has_only_standard_axioms(self, text):
        self.assertIn(
            "[propext, Classical.choice, Quot.sound]",
            self.check_theorem(text + "#print axioms main\n"),
        )

    def test_no_word_is_one_that_mathlib_reserves(self):
        keywords = (
            "lemma alias notation3 says to_additive irreducible_def proof_wanted recall variable? "
            "initialize_simps"
        )
        prelude = "".join(f'syntax "{word}" : command\n' for word in keywords.split())
        for source in [
            GALLERY / "lemma-4.7-structured.json",
            "vars alias notation3; prove (alias + notation3)^2 >= 0",
        ]:
            self.assertEqual(self.check_theorem(prelude + self.export_theorem(source)), "")

    def test_the_theorem_applies_to_a_concrete_field(self):
        use = (
            "example (a b : Rat) (p : a > 0) (q : b > 0) : b ≠ 0 ∧ a ≠ 0 ∧ a / b + b / a ≥ 2 := "
            "main a b p q\n"
        )
        self.assertEqual(
            self.check_theorem(self.export_theorem("a, b > 0 |- a/b + b/a >= 2") + use), ""
        )


class Coq(Theorems, TemporaryDirectoryTestCase):
    target, program, file = "coq", "coqc", "theorem.v"
    weakened_hypothesis = (("x > 0 ->", "x >= 0 ->"), ("(Var 0) Above", "(Var 0) AtLeast"))

    def list_axioms(self, text, theorem):
        return re.findall(
            r"^(\S+)", self.check_theorem(f"{text}Print Assumptions {theorem}.\n"), flags=re.M
        )[1:]

    def assert_has_only_standard_axioms(self, text):
        for name in self.list_axioms(text, "main"):
            self.assertRegex(name, "ClassicalDedekindReals|FunctionalExtensionality|Classical_Prop")

    def export_recovery(self, options, *complete_flags):
        """Return the part of an export that is about recovery."""
        self.run_command("soscert", "generate", *options.split(), "-o", "data.tns")
        self.run_command(
            "soscert",
            "complete",
            "data.tns",
            *complete_flags,
            "--require",
            "exact",
            "-o",
            "cert.json",
        )
        text = self.export_theorem("cert.json")
        return text[text.index("(* Exact recovery.") :]

    def test_recovery_is_accepted_for_every_order_of_axes_and_kind_of_proof(self):
        for shape in ["7,6,5", "7,5,6", "6,7,5", "5,7,6", "6,5,7", "5,6,7"]:
            with self.subTest(shape):
                self.check_theorem(
                    self.export_recovery(f"--shape {shape} --rank 2 --entries 190 --seed 2")
                )
        self.check_theorem(
            self.export_recovery("--shape 6,6,6 --rank 2 --entries 200 --kind orthonormal")
        )
        self.check_theorem(
            self.export_recovery("--shape 16,15,14 --rank 2 --entries 2000", "--method", "probes")
        )

    def test_recovery_is_accepted_with_empty_slices_and_for_zeros(self):
        cells = [(a, b, c) for a in (1, 2, 4, 5) for b in (2, 3, 4) for c in (1, 3, 4)][1:]
        for value in [lambda a, b, c: a * (b + 1) * c / 8, lambda *_: 0]:
            (self.directory / "data.tns").write_text(
                "".join(f"{a} {b} {c} {value(a, b, c)}\n" for a, b, c in cells)
            )
            self.run_command(
                "soscert", "complete", "data.tns", "--shape", "5,6,4", "-o", "cert.json"
            )
            text = self.export_theorem("cert.json")
            self.assertIn("Theorem exact_recovery", text)
            self.check_theorem(text)

    def test_recovery_adds_no_axiom_and_fails_after_any_change(self):
        text = self.export_recovery("--shape 7,6,5 --rank 2 --entries 190 --seed 2")
        sources = "".join(path.read_text() for path in (ROOT / "formal").glob("*.v"))
        self.assertNotRegex(sources, r"\b(Admitted|Axiom|Parameter|admit|Abort)\b")
        int63_directory = (
            self.run_command("coqc", "-where").strip() + "/theories/Numbers/Cyclic/Int63/"
        )
        primitive_sources = "".join(
            (self.directory / int63_directory / name).read_text()
            for name in ("PrimInt63.v", "Uint63.v")
        )
        for name in self.list_axioms(text, "exact_recovery"):
            self.assertRegex(primitive_sources, rf"(Primitive|Axiom) {name.split('.')[-1]}\b")
        proof = json.loads((self.directory / "cert.json").read_text())["proof"]["exact"]
        margins = [
            proof[f"{name}_margin"].replace("/", " # ")
            for name in ("factor", "jacobian", "spectral")
        ]
        changes = [
            (r"(\n  \(\d, \d, \d, \(-?)", r"\g<1>1"),
            (r"(Definition factors .*?\[:: .*?\[:: -?)", r"\g<1>1"),
            (r"(dual_tensor := \[:: -?)", r"\g<1>99"),
            *(
                (
                    r"margins := \(.*?\)",
                    f"margins := ({', '.join([*margins[:k], '1', *margins[k + 1 :]])})",
                )
                for k in range(3)
            ),
        ]
        for old, new in changes:
            with self.subTest(new):
                changed = re.sub(old, new, text, count=1, flags=re.S)
                self.assertIn("is expected to have type", self.check_theorem(changed, codes=(1,)))

    def test_a_matrix_gets_only_its_dual_inequality(self):
        self.run_command(
            *[
                "soscert",
                "generate",
                "--shape",
                "8,7",
                "--rank",
                "1",
                "--entries",
                "45",
                "-o",
                "data.tns",
            ]
        )
        self.assertIn(
            "only the dual inequality",
            self.run_command("soscert", "export", "data.tns", "--to", "coq", "-o", "m.v"),
        )
        self.run_command("coqc", "m.v")
