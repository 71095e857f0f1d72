//! The lemmas of a document, which may come from other files.

use super::tree::{Document, StepKind, Theorem};
use crate::Result;
use itertools::Itertools;

/// The most files that one document may import, directly or not.
pub const MAX_IMPORTS: usize = 100;

/// A file that another imports.
pub struct ImportedFile {
    /// What messages call it.
    pub name: String,
    /// What is the same for every path of this file.
    pub identity: String,
    pub text: String,
}

/// A function that reads the file at a path, which is relative to the file with a given name.
pub type Loader<'a> = &'a dyn Fn(&str, &str) -> Result<ImportedFile>;

pub struct Library<'a> {
    pub load: Loader<'a>,
    pub lemmas: Vec<(String, Theorem)>,
    /// Whether each of those is imported.
    pub is_imported: Vec<bool>,
    /// The identities of the files that have been opened, each with whether it has ended.
    pub files: Vec<(String, bool)>,
}

fn iter_used_lemmas(theorem: &mut Theorem) -> impl Iterator<Item = &mut usize> {
    theorem.steps.iter_mut().filter_map(|step| match &mut step.kind {
        StepKind::Use { lemma, .. } => Some(lemma),
        StepKind::Have(_) => None,
    })
}

impl Library<'_> {
    /// Returns the document of `theorem`, without the imported lemmas that it does not need.
    pub fn into_document(mut self, mut theorem: Theorem) -> Document {
        let mut is_kept = self.is_imported.iter().map(|is_imported| !is_imported).collect_vec();
        iter_used_lemmas(&mut theorem).for_each(|lemma| is_kept[*lemma] = true);
        for (index, (_, lemma)) in self.lemmas.iter_mut().enumerate().rev() {
            if is_kept[index] {
                iter_used_lemmas(lemma).for_each(|used| is_kept[*used] = true);
            }
        }
        let kept = is_kept.iter().positions(|&is_kept| is_kept).collect_vec();
        let lemmas = self.lemmas.into_iter().zip(is_kept).filter(|pair| pair.1);
        let mut lemmas = lemmas.map(|pair| pair.0).collect_vec();
        for user in lemmas.iter_mut().map(|(_, lemma)| lemma).chain([&mut theorem]) {
            iter_used_lemmas(user).for_each(|used| *used = kept.partition_point(|k| k < used));
        }
        Document { lemmas, theorem }
    }
}
