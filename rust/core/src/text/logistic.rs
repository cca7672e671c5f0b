//! Trains the logistic classifier by dual coordinate ascent.
//!
//! Each document holds a distribution `q` over the classes, and the weights are always
//! `C·Σ x (y - q)`. A step gives one document its best `q`. The summed divergence of each `q` from
//! the model's own probabilities bounds how far the objective is from its minimum.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::softmax::Softmax;
use super::weight_table::WeightTable;
use super::{Corpus, Model, Targets, Weights};
use crate::prelude::*;

/// The most weights, or documents times classes: 16 GB.
const MAX_TABLE: usize = 1 << 32;

#[derive(Clone, Copy)]
pub struct Training {
    pub tfidf: bool,
    pub c: f64,
    /// Stop once the objective is known to be within this share of its minimum.
    pub tolerance: f64,
    pub max_passes: usize,
    pub seed: u64,
}

struct DualVariables<'a> {
    features: &'a [(u32, f32)],
    class: usize,
    /// Its weight times C.
    cost: f64,
    square: f64,
    /// Where its `q` starts.
    held_at: usize,
}

struct Solver {
    weights: WeightTable<f32>,
    held: Vec<f32>,
    /// The bias is the weight of a constant feature with this square, penalised for leaving
    /// `anchor`. The anchor follows it after each pass, so in the end it is not penalised at all.
    bias_square: f64,
    anchor: Vec<f64>,
    drift: Vec<f64>,
    row: Vec<f32>,
    scores: Vec<f64>,
    softmax: Softmax,
}

impl Corpus {
    /// Calls `begin_pass` before each pass over the documents. Returns the model, the passes that
    /// it took, and whether it converged.
    pub fn fit(
        mut self,
        runtime: &Runtime,
        targets: &Targets,
        training: Training,
        begin_pass: &dyn Fn(),
    ) -> Result<(Model, usize, bool)> {
        targets.check(self.len)?;
        let (masses, classes) = (targets.masses(), targets.classes.len());
        if let Some(class) = masses.iter().position(|&mass| mass == 0.0) {
            refuse!(
                "every document of class {} has a weight of 0", targets.classes[class];
                "leave them out"
            );
        }
        if self.vocabulary.len() == 0 {
            refuse!("the documents have no tokens to learn from"; "check them and the tokenizer");
        }
        check_room(self.vocabulary.len(), self.len, classes)?;
        let weighting = self.finish(runtime, training.tfidf)?;
        // A softmax over two classes is the sigmoid of their difference, with half the penalty.
        let c = if classes == 2 { training.c / 2.0 } else { training.c };
        let all = self.blocks.iter().flat_map(|block| block.documents()).enumerate();
        let documents = all.map(|(row, features)| DualVariables {
            features,
            class: targets.codes[row] as usize,
            cost: c * targets.weight(row),
            square: features.iter().map(|&(_, value)| f64::from(value).powi(2)).sum(),
            held_at: row * classes,
        });
        let mut documents: Vec<_> = documents.filter(|document| document.cost > 0.0).collect();
        let mut solver = Solver::new(&documents, (self.len, self.vocabulary.len()), &masses);

        let mut random = Xoshiro256PlusPlus::seed_from_u64(training.seed);
        let (mut passes, mut converged) = (0, false);
        while !converged && passes < training.max_passes {
            begin_pass();
            documents.shuffle(&mut random);
            solver.follow_bias();
            // A pass measures the gap while the weights change, so a small one is confirmed
            // separately.
            let rough = solver.pass(runtime, &documents)?;
            converged = rough <= 8.0 * training.tolerance
                && solver.measure(runtime, &documents)? <= training.tolerance;
            passes += 1;
        }
        let (weights, bias) = solver.into_parts();
        let Self { tokenizer, vocabulary, .. } = self;
        let (classes, weights) = (targets.classes.to_vec(), Weights::Single(weights));
        let model =
            Model { tokenizer, vocabulary, classes, weighting, weights, bias, speller: None };
        Ok((model, passes, converged))
    }
}

/// A failed allocation would end the process, and these tables can be far larger than the input.
fn check_room(tokens: usize, documents: usize, classes: usize) -> Result<()> {
    let need = if tokens.max(documents).saturating_mul(classes) > MAX_TABLE {
        "over 16 GB"
    } else if memory::check_room::<f32>((tokens + documents).saturating_mul(classes)).is_err() {
        "more memory than there is"
    } else {
        return Ok(());
    };
    refuse!(
        "{classes} classes with {tokens} tokens and {documents} documents need {need}";
        "check that the labels are not ids, or use NaiveBayes"
    );
}

impl Solver {
    fn new(documents: &[DualVariables], (rows, tokens): (usize, usize), masses: &[f64]) -> Self {
        let (classes, mut held) = (masses.len(), vec![0.0; rows * masses.len()]);
        documents.iter().for_each(|document| held[document.held_at + document.class] = 1.0);
        let weights = WeightTable::zeros(tokens, classes);
        let mean_square = documents.iter().map(|d| d.square).sum::<f64>() / documents.len() as f64;
        Self {
            row: vec![0.0; weights.stride],
            weights,
            held,
            bias_square: (mean_square / 8.0).max(0.125),
            anchor: masses.iter().map(|&mass| libm::log(mass)).collect(),
            drift: vec![0.0; classes],
            scores: vec![0.0; classes],
            softmax: Softmax::default(),
        }
    }

    /// Steps once for each document. Returns the gap to the minimum, as a share of the objective.
    fn pass(&mut self, runtime: &Runtime, documents: &[DualVariables]) -> Result<f64> {
        let (mut gap, mut objective) = (0.0, 0.0);
        for (index, document) in documents.iter().enumerate() {
            if index % 64 == 0 {
                runtime.check()?;
            }
            if let Some(next) = documents.get(index + 1) {
                prefetch(&self.held[next.held_at]);
                next.features.iter().step_by(8).take(32).for_each(|feature| prefetch(feature));
            }
            let (divergence, loss) = vectorized!(runtime.simd, |_| self.step(document));
            gap += document.cost * divergence;
            objective += document.cost * loss;
        }
        Ok(self.relative_gap(gap, objective))
    }

    /// The same gap for the weights as they stand.
    fn measure(&self, runtime: &Runtime, documents: &[DualVariables]) -> Result<f64> {
        const TASK: usize = 256;
        // The parts are summed in order, so that the result does not depend on the threads.
        let mut parts = vec![[0.0; 2]; documents.len().div_ceil(TASK)];
        let buffers = || (self.row.clone(), self.scores.clone(), Softmax::default());
        runtime.fold(
            documents.chunks(TASK).zip(&mut parts),
            buffers,
            |(row, scores, softmax), (some, part)| {
                for document in some {
                    let held = &self.held[document.held_at..][..scores.len()];
                    let (log_sum, divergence) = vectorized!(runtime.simd, |_| {
                        self.weights.sum(document.features.iter().copied(), row);
                        add_bias(row, [&self.anchor, &self.drift], scores);
                        softmax.read(scores, held)
                    });
                    part[0] += document.cost * divergence;
                    part[1] += document.cost * (log_sum - scores[document.class]);
                }
                Ok(())
            },
        )?;
        let [gap, loss] = [0, 1].map(|i| parts.iter().map(|part| part[i]).sum());
        Ok(self.relative_gap(gap, loss))
    }

    fn relative_gap(&self, divergence: f64, loss: f64) -> f64 {
        let unsettled =
            self.drift.iter().map(|drift| drift * drift).sum::<f64>() / self.bias_square;
        (divergence + unsettled) / (loss + self.weights.squares() / 2.0)
    }

    fn follow_bias(&mut self) {
        self.anchor.iter_mut().zip(&self.drift).for_each(|(anchor, drift)| *anchor += drift);
    }

    /// Returns the document's divergence and its loss, from before the step.
    #[inline(always)]
    fn step(&mut self, document: &DualVariables) -> (f64, f64) {
        let (scores, features) = (&mut self.scores, document.features.iter().copied());
        self.weights.sum(features.clone(), &mut self.row);
        add_bias(&self.row, [&self.anchor, &self.drift], scores);
        let held = &mut self.held[document.held_at..][..scores.len()];
        let (log_sum, divergence) = self.softmax.read(scores, held);
        self.softmax.solve(scores, held, document.cost * (document.square + self.bias_square));
        let each =
            held.iter_mut().zip(&self.softmax.chances).zip(&mut self.row).zip(&mut self.drift);
        for (((held, &chance), row), drift) in each {
            // A smaller one would make subnormal numbers, which are slow.
            let chance = if chance < 1e-20 { 0.0 } else { chance as f32 };
            let change = document.cost * (f64::from(*held) - f64::from(chance));
            (*held, *row) = (chance, change as f32);
            *drift += self.bias_square * change;
        }
        self.weights.add(features, &self.row);
        (divergence, log_sum - scores[document.class])
    }

    fn into_parts(mut self) -> (WeightTable<f32>, Vec<f64>) {
        self.follow_bias();
        if let [first, second] = self.anchor[..] {
            let mut lead = WeightTable::zeros(self.weights.tokens, 1);
            for token in 0..lead.tokens {
                lead.row_mut(token)[0] = self.weights.row(token)[1] - self.weights.row(token)[0];
            }
            return (lead, vec![second - first]);
        }
        let mean = self.anchor.iter().sum::<f64>() / self.anchor.len() as f64;
        (self.weights, self.anchor.iter().map(|bias| bias - mean).collect())
    }
}

#[inline(always)]
fn add_bias(sums: &[f32], [anchor, drift]: [&[f64]; 2], scores: &mut [f64]) {
    for (((score, &sum), anchor), drift) in scores.iter_mut().zip(sums).zip(anchor).zip(drift) {
        *score = f64::from(sum) + anchor + drift;
    }
}
