//! The Gram matrices of a certificate as NumPy arrays.

use super::write::{Array, write_npz};
use crate::model::derivation::{get_exponent, list_proved_statements};
use crate::model::{Polynomial, Rational, to_float};
use crate::relaxation::rounding::build_gram;
use crate::{Error, Result, Verdict};
use itertools::{Itertools, iproduct};
use soscert_verifier::format::{
    Bounds, Contradiction, Fact, Gram, Lower, LowerWitness, Proof, Step,
};
use std::borrow::Cow;
use std::io::Write;

/// One Gram matrix, with the texts of its basis and its multiplier.
struct Block<'a> {
    gram: Cow<'a, Gram>,
    basis: Vec<String>,
    multiplier: String,
    /// The index of its identity.
    identity: usize,
}

/// The explicit Gram matrices of a verdict.
pub struct GramArrays<'a>(Vec<Block<'a>>);

impl<'a> GramArrays<'a> {
    /// Lists those of `verdict`. A tensor's variables are named by their numbers in the SPEC: v0,
    /// v1, ….
    ///
    /// # Errors
    /// [`Error::Input`] if it has none.
    pub fn new(verdict: &'a Verdict) -> Result<Self> {
        let mut blocks = Vec::new();
        let mut identities = 0..;
        for proved in list_proved_statements(verdict) {
            let mut add_blocks = |contradiction: &'a Contradiction, facts: &[Fact]| {
                let identity = identities.next().unwrap_or_default();
                let positive = build_gram(
                    vec![Polynomial::one()],
                    std::slice::from_ref(&contradiction.margin.0),
                );
                let products = contradiction
                    .products
                    .iter()
                    .map(|product| (Cow::Borrowed(&product.gram), &product.facts));
                for (gram, indices) in
                    products.chain([(Cow::Owned(positive), &contradiction.strict)])
                {
                    let factors = indices
                        .iter()
                        .flat_map(|&i| vec![&facts[i].polynomial; get_exponent(&facts[i])]);
                    let multiplier = proved
                        .statement
                        .text(&factors.fold(Polynomial::one(), |p, factor| &p * factor));
                    let basis =
                        gram.basis.iter().map(|element| proved.statement.text(element)).collect();
                    blocks.push(Block { gram, basis, multiplier, identity });
                }
            };
            for (index, step) in proved.steps() {
                if let Step::Deduce(deduction) = step {
                    add_blocks(&deduction.contradiction, &proved.list_deduction_facts(index));
                }
            }
            add_blocks(proved.conclusion, &proved.facts);
        }
        let tensor_grams = match &verdict.certificate().proof {
            Proof::ExactGram(recovery) => &recovery.gram.blocks[..],
            Proof::Bounds(Bounds {
                lower: Lower { witness: LowerWitness::Gram(proof), .. },
                ..
            }) => &proof.blocks,
            _ => &[],
        };
        for gram in tensor_grams {
            let basis = gram
                .basis
                .iter()
                .map(|element| element.text(&|index| format!("v{index}")))
                .collect();
            blocks.push(Block {
                gram: Cow::Borrowed(gram),
                basis,
                multiplier: "1".into(),
                identity: 0,
            });
        }
        if blocks.is_empty() {
            return Err(Error::input("the certificate has no Gram matrix"));
        }
        Ok(Self(blocks))
    }

    /// Writes an .npz file. Matrix k has the doubles `matrix_k`, and the texts `exact_k`, `basis_k`
    /// and `multiplier_k`. Entry k of `identity` is the index of its identity.
    pub fn write(&self, out: &mut dyn Write) -> std::io::Result<()> {
        let identities = self.0.iter().map(|block| block.identity as f64).collect();
        let mut arrays = vec![("identity".into(), vec![self.0.len()], Array::Doubles(identities))];
        for (index, Block { gram, basis, multiplier, .. }) in self.0.iter().enumerate() {
            let (side, denominator) = (basis.len(), &gram.denominator.0);
            let get_entry = |(i, j): (usize, usize)| {
                Rational::new_raw(gram.rows[i.max(j)].0[i.min(j)].clone(), denominator.clone())
            };
            let entries = iproduct!(0..side, 0..side).map(get_entry).collect_vec();
            arrays.extend([
                (
                    format!("matrix_{index}"),
                    vec![side, side],
                    Array::Doubles(entries.iter().map(to_float).collect()),
                ),
                (
                    format!("exact_{index}"),
                    vec![side, side],
                    Array::Texts(entries.iter().map(ToString::to_string).collect()),
                ),
                (format!("basis_{index}"), vec![side], Array::Texts(basis.clone())),
                (format!("multiplier_{index}"), Vec::new(), Array::Texts(vec![multiplier.clone()])),
            ]);
        }
        write_npz(out, arrays)
    }
}
