use super::*;

const FRAMES_OF_8: LengthRule = LengthRule { div: 8, least: 1, ..LengthRule::SAME };
const FIRST_9: LengthRule = LengthRule { most: Some(9), ..LengthRule::SAME };

#[test]
fn a_partial_token_counts_only_at_the_end() {
    assert_eq!(FRAMES_OF_8.apply(Count { tokens: 17, complete: false }).tokens, 2);
    assert_eq!(FRAMES_OF_8.apply(Count::exactly(17)), Count::exactly(3));
    assert_eq!(FRAMES_OF_8.apply(Count::exactly(0)), Count::exactly(0));
}

#[test]
fn a_generator_is_as_long_as_what_it_meets() {
    let mut lengths = Lengths::default();
    let tone = lengths.generator(None, None);
    let frames = lengths.scaled(tone, FRAMES_OF_8);
    let file = lengths.source(SourceId(0), None);
    lengths.meet(frames, file, BoxId(0));
    let counts = lengths.order().counts(|_| Count::exactly(5)).unwrap();
    assert_eq!((counts[tone.0], counts[frames.0]), (Count::exactly(40), Count::exactly(5)));
}

/// The counts of these lengths, when each source has 5 tokens.
fn counts_of<const N: usize>(lengths: &Lengths, ids: [LengthId; N]) -> [Option<u64>; N] {
    let supply = |supply| if supply == Supply::Endless { Count::ENDLESS } else { Count::exactly(5) };
    let counts = lengths.order().counts(supply).unwrap();
    ids.map(|id| counts[id.0].known())
}

#[test]
fn a_head_ends_with_a_generator_that_gets_its_end_later() {
    let mut lengths = Lengths::default();
    let [cut_short, cut_by_its_head] = [(); 2].map(|()| lengths.generator(None, None));
    let heads = [cut_short, cut_by_its_head].map(|of| lengths.scaled(of, FIRST_9));
    let file = lengths.source(SourceId(0), None);
    lengths.meet(cut_short, file, BoxId(0));
    lengths.meet(cut_by_its_head, heads[1], BoxId(1));
    assert_eq!(counts_of(&lengths, [heads[0], heads[1], cut_by_its_head]), [5, 9, 9].map(Some));
}

#[test]
fn generators_that_have_met_get_their_end_together() {
    let mut lengths = Lengths::default();
    let [tone, hiss] = [(); 2].map(|()| lengths.generator(None, None));
    let sum = lengths.meet(tone, hiss, BoxId(0));
    let again = lengths.meet(sum, hiss, BoxId(1));
    let file = lengths.source(SourceId(0), None);
    lengths.meet(tone, file, BoxId(2));
    assert_eq!(counts_of(&lengths, [hiss, sum, again]), [Some(5); 3]);
}

#[test]
fn a_generator_is_long_enough_for_the_reader_that_looks_furthest() {
    for is_ahead_first in [false, true] {
        let mut lengths = Lengths::default();
        let tone = lengths.generator(None, None);
        let ahead = lengths.scaled(tone, LengthRule { add: -2, ..LengthRule::SAME });
        let [first, second] = if is_ahead_first { [ahead, tone] } else { [tone, ahead] };
        let (difference, file) = (lengths.meet(first, second, BoxId(0)), lengths.source(SourceId(0), None));
        lengths.meet(difference, file, BoxId(1));
        assert_eq!(counts_of(&lengths, [tone, ahead, difference]), [7, 5, 5].map(Some));
    }
}

#[test]
fn a_generator_gives_its_rate_to_a_stream_that_has_none() {
    let mut lengths = Lengths::default();
    let (tone, file) = (lengths.generator(None, Some(8000.0)), lengths.source(SourceId(0), None));
    let sum = lengths.meet(file, tone, BoxId(0));
    assert_eq!((lengths.rate(sum), counts_of(&lengths, [sum])), (Some(8000.0), [Some(5)]));
}

#[test]
fn unequal_streams_give_both_counts() {
    let mut lengths = Lengths::default();
    let [first, second] = [3, 4].map(|count| lengths.generator(Some(count), None));
    lengths.meet(first, second, BoxId(7));
    let mismatch = lengths.order().counts(|_| Count::ENDLESS).unwrap_err();
    assert_eq!(mismatch, Mismatch { at: BoxId(7), counts: [Count::exactly(3), Count::exactly(4)] });
}
