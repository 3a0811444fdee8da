//! Shuffles that keep a sequence's pairs of letters (Altschul and Erickson, 1985).

use super::MASKED;
use crate::random::Stream;

/// A uniformly random sequence with the same first letter and the same pairs.
///
/// It is a random Euler path through the graph of pairs. Such a path exists if the last exits from
/// the letters form a tree that leads to the final letter.
pub fn shuffled(letters: &[u8], stream: &mut Stream) -> Vec<u8> {
    let [first, .., last] = *letters else {
        return letters.to_vec();
    };
    let mut exits: [Vec<u8>; MASKED as usize + 1] = Default::default();
    for pair in letters.windows(2) {
        exits[usize::from(pair[0])].push(pair[1]);
    }
    // Wilson's algorithm: walk at random until the tree is met, keeping each letter's latest exit.
    let mut in_tree = exits.each_ref().map(Vec::is_empty);
    in_tree[usize::from(last)] = true;
    for origin in 0..exits.len() {
        let mut at = origin;
        while !in_tree[at] {
            let pick = stream.below(exits[at].len());
            exits[at].swap(0, pick);
            at = exits[at][0].into();
        }
        at = origin;
        while !std::mem::replace(&mut in_tree[at], true) {
            at = exits[at][0].into();
        }
    }
    for (letter, exits) in (0..).zip(&mut exits) {
        let fixed = usize::from(letter != last).min(exits.len());
        stream.shuffle(&mut exits[fixed..]);
    }
    std::iter::successors(Some(first), |&at| exits[usize::from(at)].pop()).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::random::Key;

    #[test]
    fn every_sequence_with_the_same_pairs_is_equally_likely() {
        let mut stream = Key([1; 32]).stream(0);
        let mut seen = BTreeMap::new();
        for _ in 0..6000 {
            *seen
                .entry(shuffled(&[0, 1, 0, 2, 0, 4, 0, 3], &mut stream))
                .or_insert(0) += 1;
        }
        // The loops through 1, 2 and 4 can come in any order.
        assert_eq!(seen.len(), 6);
        assert!(seen.keys().all(|each| each.len() == 8 && each[7] == 3));
        assert!(seen.values().all(|count| (880..1120).contains(count)));
    }
}
