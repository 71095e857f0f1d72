"""What `show` prints, read back by SymPy: each identity is expanded again, and the sign of its
right side must follow from its form. The LaTeX must compile and fit the page.
"""

import ast
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import sympy

NESBITT = "a, b, c > 0 |- a/(b + c) + b/(a + c) + c/(a + b) >= 3/2"
STATEMENTS = [
    NESBITT,
    "a, b > 0 |- a/b + b/a >= 2",
    "x^4*y^2 + x^2*y^4 + 1 >= 3*x^2*y^2",
    "a, b, c > 0, a + b + c = 3 |- 1/a + 1/b + 1/c >= 3",
    "a, b, c >= 0 |- a*(a - b)*(a - c) + b*(b - a)*(b - c) + c*(c - a)*(c - b) >= 0",
    "a, b, c >= 0 |- a^5*(a - b)*(a - c) + b^5*(b - a)*(b - c) + c^5*(c - a)*(c - b) >= 0",
    "a, b, c > 0 |- sqrt(a/(b + c)) + sqrt(b/(c + a)) + sqrt(c/(a + b)) >= 2",
    "x, y, z >= 0 |- (x + y + z)/3 >= (x*y*z)^(1/3)",
    "a, b, c, d >= 0 |- 5*a^23 + 7*b^23 + 2*c^23 + 9*d^23 >= 23*a^5*b^7*c^2*d^9",
    "0 < u < v |- u < (u + v)/2 < v",
    "u^2 + v^2 = 0 |- u = 0 and v = 0",
    "a, b, c >= 0, a + b + c = 1 |- 1 >= 243*(a*b*c)^2 + 18*a*b*c",
    "x + y = 1, x - y = 3 |- x*y = -2",
    "t != 0 |- 1/t < 0 or 1/t > 0",
    "x < 0 or x > 1 |- x^2 > x",
    "x^2 + y^2 = 1 |- abs(x + y) <= 3/2",
    "x > 1, x^3 < 1/2 |- false",
    "maximize 3*x - x^4",
    "assume h: x >= 1; have g: x^2 >= 1 by h*h + 2*h; prove x^4 >= 1 by g*g + 2*g",
    "lemma inverse; vars t; assume t > 0; prove t + 1/t >= 2; end; "
    "assume x > 0; use g: inverse(x^2); prove x^2 + 1/x^2 > 1 by g + 1",
]
RELATION = r" (>=|<=|!=|>|<|=) "
# The most roots and absolute values of one proof.
MAX_ROOT_COUNT = 20


def run_soscert(*arguments):
    return subprocess.run(["soscert", *arguments], capture_output=True, text=True).stdout


def print_proof(statement, *options):
    with tempfile.TemporaryDirectory() as directory:
        certificate = f"{directory}/c.json"
        run_soscert("prove", statement, "-o", certificate)
        text = run_soscert("show", certificate, *options)
    return text if options else text.split("\n\n", 2)[2]


def parse(text):
    return ast.parse(text.replace("^", "**").strip(), mode="eval").body


class Algebra:
    """Expands formulas to a numerator and a denominator, with one variable for each root."""

    def __init__(self, text):
        names = sorted(set(re.findall(r"[a-zM]\w*", text)))
        spare_names = [f"_{index}" for index in range(MAX_ROOT_COUNT)]
        self.ring, *variables = sympy.ring(names + spare_names, sympy.ZZ)
        self.values = {name: (variable, self.ring.one) for name, variable in zip(names, variables)}
        self.spare_variables = variables[len(names) :]
        self.roots = []

    def take_root(self, radicand, index):
        for variable, other, other_index in self.roots:
            if index == other_index and radicand[0] * other[1] == radicand[1] * other[0]:
                return variable, self.ring.one
        self.roots.append((self.spare_variables.pop(), radicand, index))
        return self.roots[-1][0], self.ring.one

    def take_absolute_value(self, value):
        return self.take_root((value[0] ** 2, value[1] ** 2), 2)

    def combine(self, operator, left, right):
        (a, b), (c, d) = left, right
        if isinstance(operator, ast.Mult | ast.Div):
            return (a * c, b * d) if isinstance(operator, ast.Mult) else (a * d, b * c)
        c = c if isinstance(operator, ast.Add) else -c
        return (a + c, b) if b == d else (a * d + c * b, b * d)

    def expand(self, node):
        if isinstance(node, ast.Name):
            return self.values[node.id]
        if isinstance(node, ast.Constant):
            return self.ring(node.value), self.ring.one
        if isinstance(node, ast.UnaryOp):
            numerator, denominator = self.expand(node.operand)
            return -numerator, denominator
        if isinstance(node, ast.Call):
            (operand,) = map(self.expand, node.args)
            is_root = node.func.id == "sqrt"
            return self.take_root(operand, 2) if is_root else self.take_absolute_value(operand)
        if not isinstance(node.op, ast.Pow):
            return self.combine(node.op, self.expand(node.left), self.expand(node.right))
        exponent = sympy.Rational(ast.unparse(node.right))
        base = self.expand(node.left)
        base = base if exponent.q == 1 else self.take_root(base, exponent.q)
        return tuple(part ** abs(exponent.p) for part in base[:: 1 if exponent > 0 else -1])

    def is_zero(self, value):
        """Replace the power of each root, from the last to the first."""
        numerator = value[0]
        for variable, (above, below), index in reversed(self.roots):
            numerator = numerator.prem(below * variable**index - above, variable)
        return numerator == 0


def split_paragraphs(text):
    """Return each sentence or display on one line, and whether it is a display."""
    paragraphs = []
    for line in text.splitlines():
        is_complete = not paragraphs or paragraphs[-1].endswith((".", ":", "have", "absurd", "),"))
        if is_complete and not (paragraphs and paragraphs[-1].endswith("),") and line[:3] != "   "):
            paragraphs.append(line)
        else:
            paragraphs[-1] += " " + line.strip()
    is_display = re.compile(r" {4}(?!.*([A-Z][a-z]+|Next))").match
    return [(paragraph.strip(), bool(is_display(paragraph))) for paragraph in paragraphs]


class ProofReader:
    """Follows one statement's proof, and keeps every fact that it has stated so far."""

    def __init__(self, text):
        self.algebra = Algebra(text)
        self.facts = []
        self.identity_count = 0

    def subtract(self, left, right):
        return self.algebra.expand(ast.BinOp(parse(left), ast.Sub(), parse(right)))

    def add_fact(self, left, sign, right):
        sides = (right, left) if sign[0] == "<" else (left, right)
        self.facts.append((self.subtract(*sides), sign))

    def read_sentence(self, sentence):
        sentence = re.sub(r"(?<!\w)\(\w+\)(?= [^-+<>=]| -\S|[,:.]|$)", ", ", sentence)
        words = (
            r"[.:] |[.:]$|, |.* with | that |[Cc]learly | and | let |So if |then |Case |(?=Let )"
        )
        # In `a, b > 0` the bound is that of each name.
        is_definition, listed = False, []
        for part in re.split(words, sentence):
            sides = re.split(RELATION, part.removeprefix("Let "))
            is_definition = part.startswith("Let ") or is_definition and sides[1:2] == ["="]
            if is_definition:
                self.algebra.values[sides[0]] = value = self.algebra.expand(parse(sides[2]))
                self.facts.extend([(value, ">=")] if re.search(r"sqrt|abs|\^\(", sides[2]) else [])
            elif len(sides) == 3:
                for left in [*listed, sides[0]] if sides[0].isidentifier() else sides[:1]:
                    self.add_fact(left, *sides[1:])
            listed = [*listed, part] if part in self.algebra.values else []

    def has_fact(self, node, signs):
        """Whether `node` is a multiple of a fact with one of `signs`, by a suitable number."""
        value = self.algebra.expand(node)
        for fact, sign in self.facts:
            if sign in signs and fact[0] != 0 and value[0] != 0:
                above, below = value[0] * fact[1], value[1] * fact[0]
                if above * below.LC == below * above.LC and (
                    above.LC * below.LC > 0 or sign == "="
                ):
                    return True
        return False

    def is_multiple_of_equation(self, node):
        if isinstance(node, ast.UnaryOp):
            return self.is_multiple_of_equation(node.operand)
        if isinstance(node, ast.BinOp):
            parts = (
                [node.left] if isinstance(node.op, ast.Div | ast.Pow) else [node.left, node.right]
            )
            combine = all if isinstance(node.op, ast.Add | ast.Sub) else any
            if combine(map(self.is_multiple_of_equation, parts)):
                return True
        return self.has_fact(node, ["="])

    def is_visibly_nonnegative(self, node):
        if isinstance(node, ast.Constant | ast.Call):
            return True
        if isinstance(node, ast.BinOp):
            left, right = node.left, node.right
            if isinstance(node.op, ast.Pow):
                if ast.unparse(right)[-1] in "02468" or self.is_visibly_nonnegative(left):
                    return True
            elif isinstance(node.op, ast.Sub):
                if self.is_visibly_nonnegative(left) and self.is_multiple_of_equation(right):
                    return True
            elif self.is_visibly_nonnegative(left) and self.is_visibly_nonnegative(right):
                return True
        return self.has_fact(node, [">=", ">", "<=", "<"]) or self.is_multiple_of_equation(node)

    def is_identity(self, difference, display):
        """A multiplier M that is left to the reader must be the quotient of a division."""
        unknown = re.search(r"M\d+", display)
        if not unknown:
            return self.algebra.is_zero(difference)
        rest = difference[0].compose(self.algebra.values[unknown[0]][0], 0)
        equations = [fact[0] for fact, sign in self.facts if sign == "="]
        return any(
            rest.prem(equation, next(x for x in rest.ring.gens if equation.degree(x) > 0)) == 0
            for equation in equations
        )

    def read_display(self, display):
        sides = re.split(RELATION, re.sub(r"^\(\d+\) |\.$", "", display))
        if len(sides) == 5:
            difference = self.subtract(sides[0], sides[2])
            assert self.is_identity(difference, display), f"not an identity: {display}"
            assert self.is_visibly_nonnegative(parse(sides[2])), f"no visible sign: {display}"
            self.identity_count += 1
        self.add_fact(sides[0], sides[-2], sides[-1])


def check_proof(text):
    """Return the number of identities in `text`, each of which is checked."""
    identity_count = 0
    for statement in text.strip().split("\n\n"):
        reader, is_in_proof = ProofReader(statement), False
        for paragraph, is_display in split_paragraphs(statement):
            is_in_proof |= paragraph.startswith("Proof.")
            if is_display and is_in_proof:
                reader.read_display(paragraph)
            elif not is_display:
                # What follows the colon of a theorem is its goal, and no fact.
                reader.read_sentence(paragraph if is_in_proof else paragraph.split(": ")[0])
        identity_count += reader.identity_count
    return identity_count


class PrintedProofTest(unittest.TestCase):
    def test_every_identity_holds_and_has_a_visible_sign(self):
        identity_count = 0
        for statement in STATEMENTS:
            with self.subTest(statement):
                text = print_proof(statement)
                identity_count += check_proof(text)
                self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
        self.assertGreater(identity_count, len(STATEMENTS))

    def test_a_wrong_identity_or_sign_is_noticed(self):
        text = print_proof("a, b > 0 |- a/b + b/a >= 2")
        for old, new in [("(a - b)^2", "(a + b)^2"), ("a, b > 0", "b > 0")]:
            self.assertIn(old, text)
            self.assertRaises(AssertionError, check_proof, text.replace(old, new))

    def test_the_proof_of_nesbitt_has_at_most_ten_lines(self):
        for options in [(), ("--latex",)]:
            self.assertLessEqual(len(print_proof(NESBITT, *options).splitlines()), 10)

    def test_the_latex_compiles_and_fits_the_page(self):
        names = "vars α x_max A_1_2 r1 o ο; assume h_β: α >= 0; "
        others = [
            names + "prove sqrt(α) + x_max^2 + A_1_2^2 + r1^2 + o^2 + ο^2 >= 0",
            "x^2 + y^2 = 3, x^3 + y^3 = 1 |- x >= 0",
            "x^2 >= x",
        ]
        body = "\n\n".join(print_proof(statement, "--latex") for statement in STATEMENTS + others)
        with tempfile.TemporaryDirectory() as directory:
            document = Path(directory, "proofs.tex")
            preamble = "\\documentclass{article}\\usepackage{amsmath}\\begin{document}\n"
            document.write_text(preamble + body + "\n\\end{document}\n")
            command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", document.name]
            result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout[-2000:])
        excesses = re.findall(r"Overfull \\hbox \(([\d.]+)pt", result.stdout)
        self.assertLess(max(map(float, excesses), default=0), 40, result.stdout)


if __name__ == "__main__":
    unittest.main()
