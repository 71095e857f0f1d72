//! A table is read as its owner means it, or refused with the setting that would resolve the
//! ambiguity.

use crate::readers::{get_read_error, read_observations, read_tns, read_with};
use crate::support::TestDirectory;
use soscert::io::{Layout, ReadOptions};

/// Replaces each ` | ` in `text` with a newline.
fn expand_lines(text: &str) -> String {
    text.replace(" | ", "\n")
}

#[track_caller]
fn assert_all_read_as(expected: &str, tables: &[&str]) {
    for table in tables {
        let actual =
            read_with(expand_lines(table), &ReadOptions::default()).map(|data| data.observations);
        assert_eq!(
            actual.map_err(|error| error.to_string()),
            Ok(read_tns(&expand_lines(expected))),
            "{table}"
        );
    }
}

#[test]
fn labels_that_are_one_number_are_still_two_labels() {
    assert_all_read_as(
        "1 1 1 | 3 1 2 | 3 2 4 | 2 2 7",
        &[
            "month,site,value | 2020.1,a,1 | 2020.2,a,2 | 2020.2,b,4 | 2020.10,b,7",
            "share,site,value | 1/2,a,1 | 3/4,a,2 | 3/4,b,4 | 2/4,b,7",
            "well,site,value | 1D1,1,1 | 2E1,1,2 | 2E1,2,4 | 1E1,2,7",
            "size,site,value | 22,a,1 | 3²,a,2 | 3²,b,4 | 2²,b,7",
        ],
    );
}

#[test]
fn wide_tables_are_matrices() {
    assert_all_read_as(
        "1 1 10 | 1 2 20 | 1 3 30 | 2 1 20 | 2 2 40 | 2 3 60 | 3 1 30 | 3 2 60 | 4 1 40 | 4 2 80 | 4 3 120",
        &[
            ",x,y,z | a,10,20,30 | b,20,40,60 | c,30,60, | d,40,80,120",
            "Yields;;; | site;z;y;x | d;10;20;30 | c;20;40;60 | b;30;60;NA | a;40;80;120",
            "site,2019,2020,2021 | a,10,20,30 | b,20,40,60 | c,30,60, | d,40,80,120",
            "year,1,2,3 | 2019,10,20,30 | 2020,20,40,60 | 2021,30,60, | 2022,40,80,120",
            ",0,1,2 | 0,10,20,30 | 1,20,40,60 | 2,30,60, | 3,40,80,120",
            r#""V1" "V2" "V3" | "1" 10 20 30 | "2" 20 40 60 | "3" 30 60 NA | "4" 40 80 120"#,
            ",site,2019,2020,2021 | 0,a,10,20,30 | 1,b,20,40,60 | 2,c,30,60, | 3,d,40,80,120",
            ",site,x,y,z | 0,a,10,20,30 | 1,b,20,40,60 | 2,c,30,60, | 3,d,40,80,120",
            "V1,V2,V3 | 10,20,30 | 20,40,60 | 30,60,NA | 40,80,120",
        ],
    );
    assert_all_read_as(
        "1 1 1.5 | 1 2 3 | 2 1 2.5 | 2 2 5 | 3 1 3.5 | 3 2 7",
        &["site,2019,2020 | a,1.5,3 | b,2.5,5 | c,3.5,7", "1.5 3 | 2.5 5 | 3.5 7"],
    );
}

#[test]
fn a_bare_matrix_keeps_its_positions() {
    assert_all_read_as(
        "1 1 1.5 | 1 2 2.5 | 1 3 3.5 | 2 1 4.5 | 2 2 5.5 | 2 3 6.5",
        &["2 3 | 1.5 2.5 3.5 | 4.5 5.5 6.5"],
    );
    assert_all_read_as("1 2 1.5 | 1 3 2.5 | 2 2 4.5 | 2 3 5.5", &[",1.5,2.5 | ,4.5,5.5"]);
    assert_all_read_as("1 1.5 | 2 2.5 | 3 3.5", &["1.5 | 2.5 | 3.5", ",0 | 0,1.5 | 1,2.5 | 2,3.5"]);
}

#[test]
fn pivot_tables_of_several_levels_are_tensors() {
    assert_all_read_as(
        "1 1 1 1 | 1 1 2 2 | 1 2 1 3 | 1 2 2 4 | 2 1 1 5 | 2 2 1 7 | 2 2 2 8",
        &[
            "year,2019,2019,2020,2020 | gene,p,q,p,q | site,,,, | a,1,2,3,4 | b,5,,7,8",
            ",u,u,v,v | ,1,2,1,2 | a,1,2,3,4 | b,5,,7,8",
            "site,gene,2019,2020 | a,p,1,2 | a,q,3,4 | b,p,5, | b,q,7,8",
        ],
    );
}

#[test]
fn row_numbers_are_dropped_and_labels_are_kept() {
    assert_all_read_as(
        "1 1 1 | 1 2 2 | 2 1 3 | 2 2 6",
        &[
            r#""i" "j" "y" | "1" 1 1 1 | "2" 1 2 2 | "3" 2 1 3 | "4" 2 2 6"#,
            "Unnamed: 0,a,b,y | 0,1,1,1 | 1,1,2,2 | 2,2,1,3 | 3,2,2,6",
            ",X,a,b,y | 1,1,p,u,1 | 2,2,p,v,2 | 3,3,q,u,3 | 4,4,q,v,6",
            "lat,lon,t | 10.0,0.0,1 | 10.0,90.0,2 | 20.0,0.0,3 | 20.0,90.0,6",
            "id,site,y | # 1,a,1 | # 1,b,2 | #2,a,3 | #2,b,6",
            r#"city day y | "New York" 1 1 | "New York" 2 2 | Paris 1 3 | Paris 2 6"#,
            ",gene,0 | a,p,1 | a,q,2 | b,p,3 | b,q,6",
            ",,0 | 0,0,1 | 0,1,2 | 1,0,3 | 1,1,6",
            "site,gene,0 | a,p,1 | a,q,2 | b,p,3 | b,q,6",
            "site,gene,value,sd | a,p,1,0.1 | a,q,2,0.1 | b,p,3,0.2 | b,q,6,0.3",
        ],
    );
}

#[test]
fn a_table_that_pandas_saved_twice_loses_both_its_row_numbers() {
    assert_all_read_as("1 5 | 2 7 | 3 9", &[",Unnamed: 0,site,y | 0,0,a,5 | 1,1,b,7 | 2,2,c,9"]);
    assert_all_read_as(
        "1 1 1 | 1 2 2 | 2 1 3 | 2 2 6",
        &[",Unnamed: 0,site,day,y | 0,0,a,mon,1 | 1,1,a,tue,2 | 2,2,b,mon,3 | 3,3,b,tue,6"],
    );
}

#[test]
fn a_pivot_table_may_end_each_row_with_a_separator() {
    let pivot = "dose,1,1,9,9, | time,a,b,a,b, | cell,,,,, | NK,1,,3,4, | T,,6,7,8,";
    assert_all_read_as("1 1 1 1 | 1 2 1 3 | 1 2 2 4 | 2 1 2 6 | 2 2 1 7 | 2 2 2 8", &[pivot]);
}

#[test]
fn a_nearly_blank_row_of_units_does_not_replace_the_header() {
    let error = read_with(
        expand_lines(";Jan;Feb;Mar | ;;;- | North;1,5;2; | South;-;3,25;4"),
        &ReadOptions::default(),
    );
    assert!(error.is_err_and(|error| error.to_string().contains("line 2")));
}

#[test]
fn an_ambiguity_names_the_setting_that_resolves_it() {
    let cases = [
        ("1,2,3 | 2,4,6 | 3,6,9", "`Layout` wide"),
        ("5 3 1 | 4 3 2 | 5 1 1 | 4 1 5", "`Layout` wide"),
        ("year,x,y | 2019,1.5,2.5 | 2020,3.5,4.5", "`Layout` wide"),
        ("2019,2020,2021 | 1.5,2.5,3.5 | 4.5,5.5,6.5", "`Header` yes"),
        ("a,1,2,3 | b,2,4,6 | c,3,6,9", "`Header` no"),
        (",2,3 | 2,4,6 | 3,6,9", "`Header` no"),
        ("0,1.5,2.5 | 1,3.5,4.5 | 2,0.5,6.5", "`Axes` none"),
        ("1.5 2.5 | 3.5 4.5 |  | 5.5 6.5 | 7.5 8.5", "`Layout` wide"),
        (
            "userId,movieId,rating,timestamp | 1,1,4.0,964982703 | 1,3,4.0,964981247 | 2,1,5.0,964982224",
            "`Value` COLUMN",
        ),
        (
            "userId,movieId,rating,timestamp | 1,1,4,9647 | 1,2,4,9641 | 2,1,5,9642 | 2,2,5,9643",
            "`Value` COLUMN",
        ),
        ("site,year,x,y | a,1,1.5,2 | a,2,2.5,4 | b,1,3.5,6 | b,2,4.5,8", "`Value` COLUMN"),
        ("dose,day,y | 1,1,5 | 2,1,6 | 4,1,7 | 1,2,8 | 2,2,9", "`Labels`"),
        ("i,j,y | 1,1,5 | # 1,2,6 | 2,1,7 | 2,2,8", "may be a comment"),
        (",x,y,All | a,1,2,3 | b,2,4,6 | All,3,6,9", "totals"),
        (",x.p,y.p,x.q,y.q | a,1,2,3,4 | b,2,4,6,8", "two axes"),
        ("site,x,y | a,about 1.5,3 | b,2.5,5 | c,3.5,7", "line 2: \"about 1.5\" is not a number"),
        ("site,x,y | a,oops,3 | b,2.5,5 | c,3.5,7", "line 2: \"oops\" is not a number"),
        ("inf,3,4.5 | 2.5,5,9 | 3.5,7,8", "line 1: \"inf\" is infinite"),
        (",year,A,B | 0,2019,1.5,5.5 | 1,2020,3.25,7.5", "`Layout` wide"),
        ("count,site,year | 5,A,2019 | 3,A,2020 | 4,B,2019 | 7,B,2020", "`Value` COLUMN"),
        ("1.5,2.5,3.5 | ,, | 4.5,5.5,6.5", "line 2: this row may be a gap"),
        ("site,2019,2020 | A,1.5,3 | B,2.5,4 | Mean,2,3.5", "totals"),
        (",x,x | a,1,2 | b,2,4", "the same label"),
    ];
    for (table, cause) in cases {
        let actual =
            read_with(expand_lines(table), &ReadOptions::default()).map(|data| data.reading);
        assert!(
            actual.as_ref().is_err_and(|error| error.to_string().contains(cause)),
            "{table}: {actual:?}"
        );
    }
    assert!(
        get_read_error("a,b,y\n1,,5\np,q,6\np,r,7\n")
            .contains("line 2: a part of the position is blank")
    );
}

#[test]
fn the_flags_resolve_each_ambiguity() {
    let cases = [
        ("1,2 | 3,6", "--layout wide"),
        ("year,x,y | 2019,1,2 | 2020,3,6", "--layout wide --axes year"),
        ("x,y | 1,2 | 3,6", "--layout wide --axes none"),
        ("dose,1,2 | a,1,2 | b,3,6", "--layout wide"),
        (",1,2 | 5,1,2 | 9,3,6", "--layout wide --axes 1"),
        ("a,1,2 | b,3,6", "--header no"),
        ("0,1 | 1,2 | 3,6", "--header yes"),
        ("user,film,rating,time | 1,1,1,97 | 1,3,2,98 | 7,1,3,95 | 7,3,6,91", "--value rating"),
        ("note,y,b,a | p,1,1,1 | q,2,2,1 | r,3,1,2 | s,6,2,2", "--value 2 --axes A,b"),
        ("i,j,y | 1,1,1 | 1,2,2 | 2,1,3 | 2,2,6 | 2,2,-999", "--missing -999"),
    ];
    for (table, flags) in cases {
        let directory = TestDirectory::new();
        directory
            .write("t.csv", expand_lines(table))
            .run(&format!("export t.csv --to entries -o e.tns {flags}"))
            .expect(0, "read as");
        assert_eq!(
            read_observations(directory.read("e.tns")),
            read_tns("1 1 1\n1 2 2\n2 1 3\n2 2 6"),
            "{table}"
        );
    }
    let long = ReadOptions { layout: Some(Layout::Long), ..ReadOptions::default() };
    assert_eq!(read_with("1,2,3\n2,4,6\n", &long).unwrap().observations, read_tns("1 2 3\n2 4 6"));
}

#[test]
fn the_verdict_says_how_the_table_was_read() {
    let directory = TestDirectory::new();
    directory.write(
        "t.csv",
        expand_lines("X,city,dose,y | 1,Bern,1.0,1 | 2,Bern.,1,2 | 3,Zug,1.0,3 | 4,Zug,1,6"),
    );
    let output = directory
        .run("complete t.csv -o c.json --factors f.npz")
        .expect(0, "values in column \"y\"");
    let output = output
        .expect(0, "1st axis     column \"city\": 2 labels, from \"Bern\" to \"Zug\"")
        .expect(0, "left out     column \"X\"");
    let output = output
        .expect(0, "merged       \"Bern\" = \"Bern.\"")
        .expect(0, "kept apart   \"1\" ≠ \"1.0\"");
    output.expect(0, "factor_1 for the 2nd axis");
    let summary = directory.run("verify c.json --problem t.csv --json").parse_json();
    assert_eq!(summary["reading"]["merged"], serde_json::json!([["Bern", "Bern."]]));
}
