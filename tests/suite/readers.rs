//! Files as people save them give the same observations as clean ones.

use crate::support::{TestDirectory, build_proptest_config, get_repository_root};
use proptest::prelude::*;
use soscert::Result;
use soscert::complete::Observations;
use soscert::io::number::{format_exact, parse};
use soscert::io::{Dataset, DecimalMark, Layout, Order, ReadOptions, Source, Unlisted};
use soscert::model::whole;

pub fn read_named(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    Dataset::read(&Source::new(name, bytes.as_ref())?, options)
}

pub fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
    read_named("data", bytes, options)
}

#[track_caller]
pub fn read_observations(bytes: impl AsRef<[u8]>) -> Observations {
    read_with(bytes, &ReadOptions::default()).unwrap().observations
}

/// Reads `text` as a .tns file, whose extension determines the layout.
#[track_caller]
pub fn read_tns(text: &str) -> Observations {
    read_named("data.tns", text, &ReadOptions::default()).unwrap().observations
}

#[track_caller]
pub fn get_read_error(bytes: impl AsRef<[u8]>) -> String {
    read_with(bytes, &ReadOptions::default()).unwrap_err().to_string()
}

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(get_repository_root().join("fixtures/data").join(name)).unwrap()
}

const CLEAN: &str = "1 1 1 1.5\n1 2 1 0\n2 1 2 -1250.25\n2 2 2 3\n";

#[test]
fn tables_in_every_dialect_agree() {
    let dialects = [
        "# a comment\n1\t1\t1\t3/2\n\n  1  2  1  0.0   # zero is observed\n2 1 2 -1.25025e3\n2 2 2 +3\n2 2 2 3.0\n",
        "0,0,0,1.5\n0,1,0,0\n1,0,1,-1250.25\n1,1,1,3\n1,1,0,\n0,0,1,NA",
        "\u{feff}Run 7, raw;;;\r\n;;;\r\nI;J;K;Value\r\n1;1;1;1,5\r\n1;2;1;0\r\n;;;\r\n2;1;2;-1.250,25\r\n2;2;2;3\r\n",
        "My tensor\ni, j, k, x\n1, 1, 1, 1.5\n1, 2, 1, 0\n2, 1, 2, \"-1250.25\"\n2, 2, 2, 3\n",
        ",i,j,k,value\n0,1.0,1.0,1.0,1.5\n1,1.0,2.0,1.0,0\n2,2.0,1.0,2.0,\"-1,250.25\"\n3,2.0,2.0,2.0,3\n",
        "value\ti\tj\tk\r1.5\t1\t1\t1\r0\t1\t2\t1\r−1250.25\t2\t1\t2\r3\t2\t2\t2\r",
        "drug,dose,cell,response\nB,10,Zürich,3\nA,2,\"Bern, CH\",1.5\nA,10,\"Bern, CH\",0\nB,2,Zu\u{308}rich,-1250.25\nB,2,\"Bern, CH\",n/a\n",
        "1 1 1 1 1.5\n1 1 2 1 0\n2 1 1 2 -1250.25\n2 1 2 2 3\n",
        "y,,a,b,c\n1.5,,é,p,x y\n0,,e\u{301},q,x\u{a0}y\n-1250.25,,ü,p,z\n3,,ü,q,z.\n",
        "sptensor\n3\n2 2 2\n4\n0 0 0 1.5\n0 1 0 0\n1 0 1 -1250.25\n1 1 1 3\n",
        "tensor\n3\n2 2 2\n1.5\nNaN\n0\nNaN\nNaN\n-1250.25\nNaN\n3\n",
    ];
    for dialect in dialects {
        assert_eq!(
            read_with(dialect, &ReadOptions::default()).map(|data| data.observations).ok(),
            Some(read_observations(CLEAN)),
            "{dialect:?}: {:?}",
            read_with(dialect, &ReadOptions::default())
        );
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read_observations(utf16), read_observations(CLEAN));
}

#[test]
fn an_ambiguous_first_row_or_a_second_measurement_is_refused() {
    assert!(
        get_read_error("0,1,2,3\n0,0,0,1.5\n1,1,1,2.5\n")
            .contains("line 1: this may be an entry, or the column numbers")
    );
    assert_eq!(read_tns("0 1 2 3\n0 0 0 1.5\n").entries().len(), 2);
    assert!(
        get_read_error("A,a,n.d.\nA,b,2\nX,a,3\nX,b,4\n")
            .contains("line 1: this looks like an entry")
    );
    let rows: String =
        (0..9).map(|row| format!("s{},g{},{row}.25,0.{row}\n", row / 3, row % 3)).collect();
    let table = format!("subject,gene,mean,sd\n{rows}");
    assert!(
        get_read_error(&table).contains("determine column \"mean\", so it may be a measurement")
    );
    let named =
        read_with(&table, &ReadOptions { value: Some("mean".into()), ..ReadOptions::default() })
            .unwrap();
    assert_eq!(
        (named.observations.shape(), named.reading.ignored),
        (&[3, 3, 1][..], vec!["column \"sd\"".into()])
    );
}

#[test]
fn arrays_of_every_layout_agree() {
    for name in ["float64.npy", "float32_fortran.npy", "float64_big_endian.npy.gz", "four_axes.npz"]
    {
        assert_eq!(read_observations(read_fixture(name)), read_observations(CLEAN), "{name}");
    }
    let masked = |name: &str, mask: &str| {
        read_with(
            read_fixture(name),
            &ReadOptions {
                mask: Some(get_repository_root().join("fixtures/data").join(mask)),
                ..ReadOptions::default()
            },
        )
    };
    assert_eq!(
        masked("with_mask.npz", "with_mask.npz").unwrap().observations,
        read_observations(CLEAN)
    );
    assert_eq!(
        masked("int16_under_mask.npy", "mask.npy").unwrap().observations,
        read_tns("1 1 1 6\n1 2 1 0\n2 1 2 -5001\n2 2 2 12")
    );
    assert!(
        masked("four_axes.npz", "mask.npy").unwrap_err().to_string().contains("the mask has shape")
    );
    assert!(
        masked("float64.npy", "int16_under_mask.npy")
            .unwrap_err()
            .to_string()
            .contains("neither 1")
    );
    assert!(
        get_read_error(read_fixture("with_mask.npz"))
            .contains("1 for missing, as in numpy.ma, give `Hidden` data")
    );
    assert!(
        get_read_error(&read_fixture("float64.npy")[..150]).contains("too short for its shape")
    );
    assert!(
        get_read_error(read_fixture("nested_header.npy")).contains("not that of a plain array")
    );
    assert!(get_read_error(read_fixture("complex.npy")).contains("not a real number"));
}

#[test]
fn matrices_agree() {
    let symmetric = read_tns("1 1 4\n2 1 -1\n1 2 -1\n2 2 0.5");
    assert_eq!(symmetric.shape(), [2, 2, 1]);
    assert_eq!(
        read_observations(
            "%%MatrixMarket matrix coordinate real symmetric\n% note\n2 2 3\n1 1 4\n2 1 -1\n2 2 .5\n"
        ),
        symmetric
    );
    assert_eq!(
        read_observations("%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n0.5\n"),
        symmetric
    );
    assert_eq!(
        read_observations("%%MatrixMarket matrix array integer skew-symmetric\n2 2\n3\n"),
        read_tns("1 1 0\n2 1 3\n1 2 -3\n2 2 0")
    );
    let by_columns =
        read_observations("%%MatrixMarket matrix array integer general\n2 3\n1\n4\n2\n5\n3\n6\n");
    assert_eq!(by_columns, read_observations("matrix\n2\n2 3\n1 2 3\n4 5 6\n"));
    assert_eq!(by_columns.entries()[1].value, whole(2));
}

#[test]
fn ambiguous_files_are_refused_with_the_cause() {
    let cases = [
        ("i;j;k;v\n1;1;1;1,234\n2;1;1;5\n", "line 2: \"1,234\" may have decimals or thousands"),
        ("i,j,k,v\n1,1,1,2\n\n1,x,2,3\n2,2,2,4\n", "line 4: \"x\" is not an index"),
        ("a,b,c,v\np,q,r,oops\np,s,t,3\nu,q,t,4\n", "line 2: \"oops\" is not a number"),
        ("sptensor\n3\n2 2 2\n3\n1 1 1 1\n", "announces 3 entries, and 1 follow"),
        ("tensor\n2\n99999999999 99999999999\n1\n", "1 values follow"),
        ("ktensor\n3\n2 2 2\n1\n", "holds factors"),
        ("%%MatrixMarket matrix coordinate pattern general\n1 1 1\n1 1\n", "only real or integer"),
    ];
    for (text, cause) in cases {
        assert!(get_read_error(text).contains(cause), "{text:?}: {}", get_read_error(text));
    }
    assert!(get_read_error(b"a,b,1\nZ\xfcrich,c,2\n").contains("line 2: this is not UTF-8"));
}

#[test]
fn options_settle_what_a_file_leaves_open() {
    let with = |text: &str, options: ReadOptions| {
        read_with(text, &ReadOptions { layout: Some(Layout::Long), ..options })
            .unwrap()
            .observations
    };
    assert_eq!(
        with(
            "1;1;1,234",
            ReadOptions { decimal: Some(DecimalMark::Comma), ..ReadOptions::default() }
        ),
        read_tns("1 1 1.234")
    );
    assert_eq!(
        with("2019,1,5\n2021,10,6", ReadOptions { labels: true, ..ReadOptions::default() }),
        read_tns("1 1 5\n2 2 6")
    );
    assert_eq!(
        with(
            "1 1 5\n2 1 NA\n2 2 6",
            ReadOptions { unlisted: Unlisted::Zero, ..ReadOptions::default() }
        ),
        read_tns("1 1 5\n1 2 0\n2 2 6")
    );
}

#[test]
fn a_toolbox_matrix_with_one_value_on_each_line_needs_its_order() {
    let text = "matrix\n2\n2 3\n1\n4\n2\n5\n3\n6\n";
    let by_rows = read_observations("matrix\n2\n2 3\n1 4 2\n5 3 6\n");
    let in_order = |order| {
        read_with(text, &ReadOptions { order: Some(order), ..Default::default() })
            .unwrap()
            .observations
    };
    assert!(get_read_error(text).contains("by columns and pyttb by rows"));
    assert_eq!(
        [in_order(Order::Columns), in_order(Order::Rows)],
        [read_observations("matrix\n2\n2 3\n1 2 3\n4 5 6\n"), by_rows]
    );
}

#[test]
fn matrix_market_is_read_as_scipy_reads_it_or_refused() {
    for banner in [
        "%MatrixMarket matrix coordinate real general",
        "%%matrixmarket matrix coordinate unsigned-integer general",
    ] {
        assert_eq!(
            read_observations(format!("{banner}\n2 2 2\n1 1 4\n2 2 5\n")),
            read_tns("1 1 4\n2 2 5")
        );
    }
    for (symmetry, second) in [("general", "2 1"), ("symmetric", "1 2")] {
        let text =
            format!("%%MatrixMarket matrix coordinate real {symmetry}\n2 2 2\n2 1 4\n{second} 4\n");
        assert!(get_read_error(&text).contains("is stored twice"), "{text}");
    }
}

#[test]
fn a_list_may_have_its_shape_above_it() {
    let wider = ReadOptions { shape: Some(vec![3, 2, 2]), ..ReadOptions::default() };
    let expected = read_with(CLEAN, &wider).unwrap().observations;
    for header in ["3 2 2", "3\n3 2 2", "# FROSTT\n3 4\n3 2 2", "3 2 2 4"] {
        assert_eq!(read_tns(&format!("{header}\n{CLEAN}")), expected, "{header}");
    }
    let unsorted = read_named("data.tns", "2 2 2\n2 1 5\n1 1 4\n", &ReadOptions::default());
    assert!(
        unsorted.unwrap_err().to_string().contains("line 1: this may be an entry, or the shape")
    );
}

#[test]
fn matlab_and_scipy_files_agree_with_the_list() {
    for name in ["dense.mat", "packed_structure.mat", "sparse_coo.npz"] {
        assert_eq!(read_observations(read_fixture(name)), read_observations(CLEAN), "{name}");
    }
    let named = |name: &str| {
        read_with(
            read_fixture("several.mat"),
            &ReadOptions { array: Some(name.into()), ..Default::default() },
        )
    };
    assert_eq!(
        named("sparse").unwrap().observations,
        read_observations(read_fixture("sparse_csr.npz"))
    );
    assert_eq!(read_observations(read_fixture("sparse_csr.npz")), read_tns("1 3 1.5\n2 1 -2"));
    assert_eq!(named("counts").unwrap().observations, read_tns("1 1 1\n1 2 -2\n2 1 3\n2 2 4"));
    assert!(named("waves").unwrap_err().to_string().contains("complex"));
    assert!(
        get_read_error(read_fixture("several.mat"))
            .contains("it holds the arrays sparse, counts, waves")
    );
    assert!(get_read_error(&read_fixture("dense.mat")[..200]).contains("cut short"));
}

#[test]
fn a_mask_may_mark_the_missing_entries_and_so_may_a_value() {
    let path = get_repository_root().join("fixtures/data/with_mask.npz");
    let hidden = read_with(
        read_fixture("int16_under_mask.npy"),
        &ReadOptions { hidden: Some(path), ..Default::default() },
    );
    let positions = |data: Observations| {
        data.entries().iter().map(|entry| entry.position.clone()).collect::<Vec<_>>()
    };
    assert_eq!(
        positions(hidden.unwrap().observations),
        [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]
    );
    let options =
        ReadOptions { missing: vec!["-1250.250".into(), "n.d.".into()], ..Default::default() };
    for bytes in [read_fixture("float32_fortran.npy"), format!("{CLEAN}2 2 1 n.d.").into()] {
        assert_eq!(
            positions(read_named("data.tns", bytes, &options).unwrap().observations),
            [[0; 3], [0, 1, 0], [1; 3]]
        );
    }
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let zipped = |member: &str| {
        let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        archive.start_file(member, zip::write::SimpleFileOptions::default()).unwrap();
        archive.finish().unwrap().into_inner()
    };
    let cases: [(&[u8], &str); 7] = [
        (&zipped("xl/workbook.xml"), ".xlsx"),
        (&zipped("data.csv"), "zip archive"),
        (b"BZh91AY&SY", "bzip2"),
        (b"\xfd7zXZ\0\0", "xz"),
        (b"MATLAB 7.3 MAT-file", "version 7.3"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"[[1, 2], [3, 4]]", "JSON"),
    ];
    cases.into_iter().for_each(|(bytes, name)| {
        assert!(get_read_error(bytes).contains(name), "{}", get_read_error(bytes))
    });
}

#[test]
fn labels_stay_text_in_a_fill() {
    let directory = TestDirectory::new();
    directory
        .write("data.csv", "=who,dose,value\n=1+1,-1.5,2\n=1+1,3,4\n@b,-1.5,3\n@b,3,6\n")
        .run("complete data.csv --fill full.csv")
        .expect(0, "");
    assert_eq!(
        directory.read("full.csv"),
        "'=who,dose,value\n'=1+1,-1.5,2\n'=1+1,3,4\n'@b,-1.5,3\n'@b,3,6\n"
    );
    directory
        .write("at.csv", "Dose,=who\n3,@b\n")
        .run("complete data.csv --predict at.csv --fill one.csv")
        .expect(0, "");
    assert_eq!(directory.read("one.csv"), "'=who,dose,value\n'@b,3,6\n");
    let axes = |name: &str| read_with(directory.read(name), &ReadOptions::default()).unwrap().axes;
    assert_eq!(axes("full.csv"), axes("data.csv"));
}

proptest! {
    #![proptest_config(build_proptest_config(2000))]

    #[test]
    fn exact_values_survive_writing(numerator: i64, twos in 0..50i32, fives in 0..50i32, other in 1..4i64) {
        let value = whole(numerator) / (whole(2).pow(twos) * whole(5).pow(fives) * whole(other));
        prop_assert_eq!(parse(&format_exact(&value), DecimalMark::Point), Ok(value));
    }

    #[test]
    fn any_text_is_read_or_refused_by_name(text in "((sptensor|tensor|%%MatrixMarket matrix array real symmetric)\n)?([0-3]{1,2}|[-.,;e/\"#a]|[ \t\n]){0,60}") {
        if let Err(error) = read_with(&text, &ReadOptions::default()) {
            prop_assert!(error.to_string().starts_with("data"));
        }
    }
}
