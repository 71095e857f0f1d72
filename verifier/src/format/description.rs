//! What a certificate says about itself. No rule but F1 reads it, so it is no part of any claim.

records! {
    /// How a certificate was made, in its author's words.
    #[derive(Default)]
    pub struct Description {
        /// The version of the program that wrote it.
        pub version: String,
        /// The seed of that program's random choices.
        pub seed: u64,
        /// The options that were not the defaults, such as `degree=6`.
        pub options: Vec<String>,
        /// The author's note.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
        /// For a tensor, how its data name things.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub data: Option<DataLabels>,
    }

    /// The names in a data file.
    pub struct DataLabels {
        /// The axes of the file, with those of length 1.
        pub axes: Vec<Axis>,
        /// The name of the value column, or nothing.
        pub value: String,
        /// The first index.
        pub base: usize,
    }

    /// One axis of a data file.
    #[derive(Eq)]
    pub struct Axis {
        /// Its name in the header, or nothing.
        pub name: String,
        /// The number of slices.
        pub length: usize,
        /// The label of each slice, if the file has labels.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub labels: Option<Vec<String>>,
    }
}
