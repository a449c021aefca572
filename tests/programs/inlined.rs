// Iterators and generics, which the compiler inlines deeply.
use std::collections::{BTreeMap, HashMap};

fn mix(x: f64, i: usize) -> f64 {
    x * 0.999 + (i % 7) as f64 / (x + 1.5)
}

#[inline(never)]
fn tally(words: &[String]) -> usize {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    words.iter().for_each(|word| *counts.entry(word).or_default() += 1);
    counts.into_iter().collect::<BTreeMap<_, _>>().len()
}

fn main() {
    let words: Vec<String> = std::env::args().map(|word| word.to_uppercase()).collect();
    println!("{} {}", (0..words.len() * 1000).fold(1.0, mix), tally(&words));
}
