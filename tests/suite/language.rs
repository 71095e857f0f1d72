//! Indices, sums, intervals, conjunctions and imports, and the steps of structured proofs.

use crate::support::{TestDirectory, run_to_completion};
use soscert::io::{Source, sos};
use soscert::prove::{Options, Problem, prove};
use soscert::{Claim, Control, Error};

const LEMMAS: &str = "
lemma inverse; vars t; assume t > 0; prove t + 1/t >= 2 and 1/t > 0; end
lemma far; vars t; assume t <= -1 or t >= 1; prove t^2 >= 1; end
lemma split; vars a b; assume a*b = 0; prove a = 0 or b = 0; end
lemma wrong; vars t; prove t^2 >= t; end
";

fn read(text: &str) -> soscert::Result<Problem> {
    sos::read(&Source::new("p.sos", text.as_bytes()).unwrap())
}

fn decide(text: &str) -> soscert::Result<Claim> {
    Ok(prove(&read(text)?, &Options::default(), &Control::default())?.verdict().claim())
}

#[test]
fn indices_expand_to_the_statement_that_is_written_out() {
    let cases = [
        (
            "vars x[1..3]; prove sum(i in 1..3, i*x[i]) >= 0",
            "vars x_1 x_2 x_3; x_1 + 2x_2 + 3x_3 >= 0",
        ),
        ("let n = 2; prod(x[i] + 1 for i in 0..n - 1) >= 0", "(x_0 + 1)*(x_1 + 1) >= 0"),
        ("sum(x[1..2]) + sum(i in 1..0, y) + prod(i in 1..0, y) > 0", "x_1 + x_2 + 1 > 0"),
        ("sum(1 for i in 1..3) = x", "3 = x"),
        ("sum(i in 1..2, j in i..2, A[i, j]) = 0", "A_1_1 + A_1_2 + A_2_2 = 0"),
        ("sum(i in 1..2, j in 1..2 if i != j, A[i][j]) = 0", "A_1_2 + A_2_1 = 0"),
        ("sum(i in 1..3, x_{i}*x_{mod(i, 3) + 1}^2) > 0", "x_1*x_2^2 + x_2*x_3^2 + x_3*x_1^2 > 0"),
        ("max(i in 1..2, x[i]) >= min(x[1..1])", "max(x_1, x_2) >= x_1"),
        ("x[1..2] > 0 |- false", "x_1 > 0, x_2 > 0 |- false"),
        (
            "y > 0, x[i] < x[i + 1] for i in 1..2, z > 0 |- false",
            "y > 0, x_1 < x_2 < x_3, z > 0 |- false",
        ),
        ("y > 0, x[i] > 0 for i in 1..0 |- false", "y > 0 |- false"),
        ("a, b > x[i] for i in 1..2 |- false", "a, b > x_1, a, b > x_2 |- false"),
        (
            "assume x[i] = 0 or x[i] = 1\n for i in 1..2\nprove false",
            "x_1 in {0, 1}, x_2 ∈ {0, 1} |- false",
        ),
        ("(x[i] = 0 for i in 1..2) or y > 0 |- false", "(x_1 = 0 and x_2 = 0) or y > 0 |- false"),
        ("x, y in [0, 1), 2z in (0, 1] |- false", "0 <= x < 1, 0 <= y < 1, 0 < 2z <= 1 |- false"),
        ("let A = [[1, 2], [3, 4]], k = 2; A[k, 1]*x + A[1, k] > 0", "3x + 2 > 0"),
        ("let r[i] = x[i] - i for i in 1..2; r[1]*r[2] > 0", "(x_1 - 1)*(x_2 - 2) > 0"),
    ];
    for (indexed, plain) in cases {
        assert_eq!(
            read(indexed).unwrap().statement(),
            read(plain).unwrap().statement(),
            "{indexed}"
        );
    }
}

#[test]
fn text_that_could_be_misread_is_refused() {
    let cases = [
        ("sum(i in 1..3, x_i) > 0", "write x[i]"),
        ("sum(i in 1..3, xi) > 0", "write x[i]"),
        ("sum(2*x[1..3]) > 0", "is a list"),
        ("x[1..2] <= y[1..2]", "is a list"),
        ("sum(x) > 0", "or a range"),
        ("x[i] > 0", "i has no value"),
        ("vars x[1..2]; sum(i in 1..3, x[i]) > 0", "x_3 is not one of the variables"),
        ("x[0 - 1] > 0", "at least 0"),
        ("x[1/2] > 0", "not 1/2"),
        ("let n = 2; vars x; x[n] > 0", "an index or a factor"),
        ("vars i; sum(i in 1..2, i) > 0", "cannot be an index"),
        ("let s = [1, 2]; s[3] > 0", "no entry of the list s"),
        ("0 <= x[i], y[i] <= 1 for i in 1..2 |- false", "one bound for each variable"),
        ("prove x[i] > 0 for i in 1..0", "the range is empty"),
        ("prove x[i] > 0 for i in [1, 2]", "takes a range"),
        ("assume h: x[i] > 0 for i in 1..2; prove false", "this name is taken"),
        ("x in [0, 1, 2] |- false", "two ends"),
        ("x^2 >= 0, x > 1", "a comma in a goal"),
        ("assume x > 0; prove x > 0 or x < 0 by 1", "one comparison"),
    ];
    for (text, cause) in cases {
        let error = read(text).unwrap_err();
        assert!(
            matches!(error, Error::Input(_)) && error.to_string().contains(cause),
            "{text}: {error}"
        );
    }
}

#[test]
fn expansion_has_a_limit() {
    for text in [
        "sum(i in 1..10^15, x) > 0",
        "vars x[1..10^4, 1..10^4]; prove false",
        "sum(i in 1..10^4, j in 1..10^4 if j < 0, x) > 0",
        "assume h: x > 0; prove x > 0 by (h + 1)^100",
    ] {
        std::assert_matches!(read(text), Err(Error::Limit(_)), "{text}");
    }
}

#[test]
fn goals_and_steps_take_conjunctions_alternatives_quotients_and_roots() {
    let lemmas = LEMMAS.replace("lemma wrong", "# ");
    for text in [
        "u^2 + v^2 = 0 |- u = 0 and v = 0",
        "0 < u < v |- u < (u + v)/2 < v",
        "x in [0, 1] |- x^i in [0, 1] for i in 1..3",
        "t != 0 |- 1/t < 0 or 1/t > 0",
        "1/t < 0 or 1/t > 1, t != 0 |- t < 1",
        "assume h: x >= 0; prove x*(y^2 + z^2) >= 0 by h*(y^2 + z^2)",
        "assume h: x > 0, g: z >= 0; prove (x + z)*(y^2 - y + 1) > 0 by (h + g)*(y^2 - y + 1)",
        "assume a, b > 0; prove a/b + b/a >= 2 by (a - b)^2/(a*b)",
        "assume h[i]: x[i] >= 0 for i in 1..3; prove sum(x[1..3]) >= 0 by sum(i in 1..3, h[i])",
        "prove x[i]^2 >= 0 for i in 1..3 by x[i]^2",
        "assume x > 0; have g: 1/x > 0; have sqrt(x) > 0; prove x + x^2 > 0",
        "assume x^2 = x; have x = 0 or x = 1; have x^9 <= 1 and x^9 >= 0; prove x^9 <= 2",
        "assume x > 0; use g: inverse(x^2); prove x^2 + 1/x^2 > 1 by g + 1",
        "assume x^2 >= 4; use g: far(x); prove x^2 >= 1 by g",
        "assume x*(y - 1) = 0; use split(x, y - 1); prove x*y = x",
        "let n = 2; lemma pair; prove sum(i in 1..n, t[i]^2) >= 0; end; use g: pair(x[1..n]); prove x[1]^2 + x[2]^2 >= 0 by g",
        "",
    ] {
        assert_eq!(decide(&format!("{lemmas}{text}")).unwrap(), Claim::Proved, "{text}");
    }
}

#[test]
fn a_false_or_undefined_part_is_never_proved() {
    for text in ["x > 0 and x^2 >= 0", "x^2 >= 0 and x > 0", "x^2 >= 0 and 1/x^2 > 0"] {
        assert_eq!(decide(text).unwrap(), Claim::Refuted, "{text}");
    }
    for (text, cause) in [
        ("t = 0 or 1/t^2 > 0", "a side of `or` is defined only where"),
        ("t = 0 or 1/t = 0 |- false", "a side of `or` is defined only where"),
        ("x = 0 or 1/x > 1 |- x >= 0", "a side of `or` is defined only where"),
        ("have 1/x > 0; prove x > 0", "a step of the proof is defined only where"),
        ("have 1/x^2 > 0; prove x^2 >= 0", "a step of the proof is defined only where"),
        ("have x < 0 or x > 0; prove x^2 >= 0", "is false at x = 0"),
        ("lemma unit; prove t/t = 1; end; prove x^2 >= 0", "t != 0 is false at t = 0"),
        (
            "lemma far; assume t < 0 or t > 1; prove t^2 > t; end; use far(x); prove x^2 >= 0",
            "a hypothesis of lemma far",
        ),
        ("assume h: x >= 0; prove x*y >= 0 by h*y", "term 1 is neither"),
    ] {
        let error = decide(text).unwrap_err();
        assert!(error.to_string().contains(cause), "{text}: {error}");
    }
}

#[test]
fn imports_are_relative_to_their_file_and_only_used_lemmas_are_proved() {
    let directory = TestDirectory::new();
    std::fs::create_dir(directory.resolve_path("my lemmas")).unwrap();
    directory
        .write("my lemmas/basic.sos", LEMMAS)
        .write("my lemmas/more.sos", "import basic.sos\nlemma twice; assume t > 0; use inverse(t); prove t^2 + 1 >= 2*t; end")
        .write("main.sos", "import \"my lemmas/more.sos\"\nimport \"my lemmas/basic.sos\"\nuse g: twice(3)\nprove 10 >= 6 by g")
        .write("wrong.sos", "import \"my lemmas/basic.sos\"; use wrong(x); prove x^2 >= x")
        .write("loop.sos", "import loop.sos\nprove 1 > 0")
        .write("missing.sos", "# comment\nimport absent.sos\nprove 1 > 0")
        .write("other.sos", "import notes.txt\nprove 1 > 0");
    directory.run("prove main.sos -o c.json").expect(0, "PROVED");
    directory.run("show c.json").expect(0, "Lemma twice.");
    directory.run("prove wrong.sos").expect(3, "basic.sos, line 5, lemma wrong");
    directory.run("prove loop.sos").expect(2, "circular");
    directory.run("prove missing.sos").expect(2, "line 2, column 8: cannot import absent.sos");
    directory.run("prove other.sos").expect(2, "the path of a .sos file");
}

#[test]
fn a_certificate_is_about_every_part_of_its_goal_and_about_no_step() {
    let directory = TestDirectory::new();
    let statement = "assume x > 0; have sqrt(x) > 0; prove x^3 > 0 and x^2 > 0";
    run_to_completion(directory.build_command("prove -o c.json").arg(statement))
        .expect(0, "degree 3");
    for (problem, code) in [
        ("x > 0 |- x^3 > 0 and x^2 > 0", 0),
        ("x > 0 |- x^2 > 0", 1),
        ("x > 0 |- x^3 > 1 and x^2 > 0", 1),
    ] {
        let output = directory.write("q.sos", problem).run("verify c.json --problem q.sos");
        assert_eq!(output.exit_code, code, "{problem}: {output:?}");
    }
}
