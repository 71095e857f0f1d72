//! How the parts of a model that serde does not know are saved. Each module is for `serde(with)`.

use crate::control::Random;
use serde::{Deserialize, Deserializer};

/// The name of a method. As an alias, serde does not try to borrow it from its input.
pub type MethodName = &'static str;

/// Reads a name and leaks it, which costs a few bytes for each method of a loaded result.
pub fn read_name<'de, D: Deserializer<'de>>(input: D) -> Result<MethodName, D::Error> {
    String::deserialize(input).map(|name| &*name.leak())
}

pub fn read_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<MethodName>, D::Error> {
    Ok(Vec::<String>::deserialize(input)?.into_iter().map(|name| &*name.leak()).collect())
}

pub fn read_weights<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Vec<(MethodName, f64)>, D::Error> {
    let weights = Vec::<(String, f64)>::deserialize(input)?;
    Ok(weights.into_iter().map(|(name, weight)| (&*name.leak(), weight)).collect())
}

/// Returns the generator of a loaded model, which only predicts and so draws nothing.
pub fn create_unused_random() -> Random {
    rand::SeedableRng::seed_from_u64(0)
}

/// A matrix, as the number of its rows and a list of its columns.
pub mod matrix {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use soscert_linalg::Matrix;

    pub fn serialize<S: Serializer>(matrix: &Matrix, output: S) -> Result<S::Ok, S::Error> {
        let columns: Vec<_> = (0..matrix.ncols()).map(|j| matrix.col_as_slice(j)).collect();
        (matrix.nrows(), columns).serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Matrix, D::Error> {
        let (row_count, columns) = <(usize, Vec<Vec<f64>>)>::deserialize(input)?;
        if columns.iter().any(|column| column.len() != row_count) {
            return Err(serde::de::Error::custom("a matrix has columns of different lengths"));
        }
        Ok(Matrix::from_fn(row_count, columns.len(), |i, j| columns[j][i]))
    }
}

pub mod optional_matrix {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use soscert_linalg::Matrix;

    #[derive(Serialize, Deserialize)]
    struct Saved(#[serde(with = "super::matrix")] Matrix);

    pub fn serialize<S: Serializer>(matrix: &Option<Matrix>, output: S) -> Result<S::Ok, S::Error> {
        matrix.clone().map(Saved).serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Matrix>, D::Error> {
        Ok(Option::deserialize(input)?.map(|Saved(matrix)| matrix))
    }
}

/// A list of caches, which are loaded empty.
pub mod caches {
    use serde::{Deserialize, Deserializer, Serializer};
    use std::sync::OnceLock;

    pub fn serialize<T, S: Serializer>(list: &[OnceLock<T>], output: S) -> Result<S::Ok, S::Error> {
        output.collect_seq(list.iter().map(|_| ()))
    }

    pub fn deserialize<'de, T, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Vec<OnceLock<T>>, D::Error> {
        Ok(Vec::deserialize(input)?.into_iter().map(|()| OnceLock::new()).collect())
    }
}
