//! The .sos reader.

use soscert::io::{Source, sos};
use soscert::prove::PolynomialStatement;
use soscert::{Error, Result};

pub fn read(text: &str) -> Result<PolynomialStatement> {
    Ok(sos::read(&Source::new("p.sos", text.as_bytes())?)?.statement().clone())
}

#[test]
fn what_people_paste_reads_as_the_clean_text() {
    let clean =
        read("vars x y\nassume x >= 0\nassume 1 >= x\nprove 2*x^2*y + 1/1000 >= (x + y)*(x - y)")
            .unwrap();
    let pasted = [
        "assume 0 <= x <= 1\nprove 2*x**2*y + 1e-3 >= x**2 - y**2",
        "\u{feff}# title\r\n\r\nVARS x, y\r\nAssume: x ≥ 0 and x ≤ 1 # bounds\r\nPROVE (x+y)(x−y) ≤ 2x²·y + .001\r\n",
        "0 <= x, 1 >= x ==> 2x^2 y + 10^-3 +\n y^2\n - x^2\n >= 0",
        "assume x >= 0;\nassume -x >= -1; [2*x^2*y\n+ 0.001] >= -(y^2 - x^2)",
    ];
    pasted.into_iter().for_each(|text| assert_eq!(read(text).unwrap(), clean, "{text}"));
    assert_eq!(read("e1 + e - 1 >= x[1] + 1e-1").unwrap().variables, ["e1", "e", "x_1"]);
}

#[test]
fn text_with_one_sensible_reading_is_accepted() {
    for (text, clean) in [
        ("0<=x, x<=1 |- x^2<=1", "0 <= x <= 1 |- x^2 <= 1"),
        ("0<a, a<b |- a^2<b^2", "0 < a < b |- a^2 < b^2"),
        ("0<a, b<a |- b^3<a^3", "a > 0, a > b |- b^3 < a^3"),
        ("0 <= x and y <= 1 |- x*y <= x", "x >= 0, y <= 1 |- x*y <= x"),
        ("x^2 \\geqslant -1", "x^2 >= -1"),
        ("\\left(x_{1} + 1\\right)^{2} \\gt 1/2*(x[1] + 2)^2", "(x_1 + 1)^2 > (x_1 + 2)^2/2"),
        ("a,b,c > 0, a+b=1 |- a*b < c", "a > 0, b > 0, c > 0, a + b = 1 |- a*b < c"),
        ("x^2^2 >= x^(1^3)", "x^4 >= x"),
        (
            "alpha*theta_1 + x_max*y' >= x2",
            "vars alpha theta_1 x_max y' x2; alpha*theta_1 + x_max*y' >= x2",
        ),
        ("ab^2 >= 0; vars ab", "vars ab; ab^2 >= 0"),
    ] {
        assert_eq!(
            read(text).map_err(|error| error.to_string()),
            Ok(read(clean).unwrap()),
            "{text}"
        );
    }
}

#[test]
fn errors_point_at_the_column() {
    let message = read("vars x\nprove x^2 + * 3 >= 0").unwrap_err().to_string();
    assert_eq!(
        message,
        "p.sos, line 2, column 13: expected a number, a variable or a bracket\n  prove x^2 + * 3 >= 0\n              ^"
    );
}

#[test]
fn doubtful_text_is_refused_with_the_cause() {
    let cases = [
        ("", "there is no goal"),
        ("vars x\nprove y >= 0", "y is not one of the variables"),
        ("asume x >= 0\nprove x >= 0", "expected vars, assume"),
        ("prove x^y >= 0", "an exponent must be a number"),
        ("prove x/0 >= 0", "divides by zero"),
        ("prove 0^-1 >= x", "divides by zero"),
        ("prove sqrt(-2) >= x", "even root of a negative number"),
        ("prove |x| >= 0", "write abs(x)"),
        ("prove √2x >= 0", "under the root or beside it"),
        ("prove 1/2sqrt(x) >= 0", "part of the divisor"),
        ("prove min(x) >= 0", "two or more"),
        ("prove sin(x) >= 0", "may be a function"),
        ("prove sin^2(x) >= 0", "not part of the language"),
        ("prove (x >= 0", "closing bracket"),
        ("prove x $ 1", "has no meaning"),
        ("assume x >= 1\n-y >= 0\nprove x + y >= 1", "there is a goal already"),
        ("assume x >= 1 or -x >= 1 and x < 5; prove x >= 0", "write the brackets"),
        ("assume e >= 0; prove 2e-1 >= 0", "power of ten"),
        ("prove x/2y <= x*y", "part of the divisor"),
        ("prove x^2 + y^2 >= 2xy", "xy may be a product"),
        ("a > 0, b > 0, c > 0, abc = 1 |- a + b + c >= 3", "abc may be a product"),
        ("assume 0 <= x, y <= 1; prove x*y <= 1", "one bound for each"),
        (
            "ab^2 + bc^2 + ca^2 >= 0",
            "write a*b, or list the variables first, as in `vars ab bc ca`",
        ),
        ("x>0 |- 4xy^2 + x > 0", "xy may be a product"),
        ("x1y1 + x_1y >= 0; vars x_1y", "x1y1 may be a product"),
        ("m^2 + u^2 >= 2mu", "mu may be a product"),
        ("x2 + 1 >= 2x", "may be a power of x"),
        ("x1^2 >= x_1^2", "may be one variable"),
        ("o = ο", "may be one variable"),
        ("α = alpha", "may be one variable"),
        ("e^2 + 2.5e-1 > 0", "power of ten"),
        ("b^2 + y^2 + 2 >= 2by + b^2 + y^2", "write b*y"),
        ("b^2 + y^2 + 2 >= 2 by + b^2 + y^2", "write b*y"),
        ("x²^3 = x^6", "(a^b)^c or a^(b^c)"),
        ("x^2^3 = x^6", "(a^b)^c or a^(b^c)"),
        ("x >= 0 |- x^1/2 <= x", "may be a root"),
        ("x^2 + 1_000 > 0", "no _ in it"),
        ("x \\geqq 0", "\\geqq is not part"),
        ("[x) = x", "does not match"),
        ("[x] <= x", "fractional part"),
        ("vars x i; x[i] = x*i", "an index or a factor"),
        ("vars x; x(1) = x", "an index or a factor"),
        ("x >= 1 |- 1/2(x+1) >= 1", "part of the divisor"),
        ("x^2 + y^2 >= 2*x*y   (3)", "number of a formula"),
        ("(2) x^2 + 1 >= 2x", "number of a formula"),
        ("2. x^2 + 1 >= 2x", "number of an item"),
        ("a_nx^2 >= 0", "write a_n*x,"),
        ("6/2(1 + 2) = 9", "part of the divisor"),
        ("1 >= x, y >= 0 |- x*y <= 1", "one bound for each"),
        ("1/2 < x, y <= 1 |- x*y <= 1", "one bound for each"),
        ("assume a != b != c; prove false", "chain"),
        ("x[3 - 1] = 2*x", "an index or a factor"),
        ("lemma a\nprove x^2 >= 0\nprove x >= 0", "a goal already"),
        ("lemma a\nprove x^2 >= 0", "has no `end`"),
    ];
    for (text, cause) in cases {
        assert!(
            matches!(read(text), Err(Error::Input(message)) if message.contains(cause)),
            "{text}: {:?}",
            read(text)
        );
    }
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let deep = ["(".repeat(100_000), "-".repeat(100_000), "x^".repeat(100_000)]
        .map(|start| start + "1 >= 0");
    for text in ["x^999999999 >= 0", "(a+b+c+d)^500 >= 0", "(a+b+c+d)^150 >= 0", "9^9^9 >= 0"]
        .into_iter()
        .chain(deep.iter().map(String::as_str))
    {
        assert!(
            matches!(read(text), Err(Error::Limit(message)) if message.contains("limit of")),
            "{:.40}",
            text
        );
    }
}
