//! Turns a sentence's tags into entities.

use super::{Entity, SpanMatcher};
use crate::io::is_tag;
use crate::prelude::*;
use crate::tasks::items::{NO_CLASS, Namer};

crate::choices! {
    pub enum Scheme {
        Iob1: "IOB1",
        Iob2: "IOB2",
        Ioe1: "IOE1",
        Ioe2: "IOE2",
        Iobes: "IOBES",
        Bilou: "BILOU",
        Io: "IO",
    }
}

/// A tag, as whether it opens an entity and whether it closes one. `I-` does neither.
#[derive(Clone, Copy, PartialEq)]
pub struct Tag {
    pub class: u32,
    opens: bool,
    closes: bool,
}

impl Tag {
    pub const OUTSIDE: Self = Self { class: NO_CLASS, opens: true, closes: true };

    pub fn read(value: &Label, options: &SpanMatcher, namer: &mut Namer) -> Result<Self, Message> {
        let key = |label: &Label| namer.resolver.key(label);
        let named = options.tags.iter().find(|(id, _)| key(id) == key(value));
        let value = named.map_or(value, |(_, tag)| tag);
        // A whole tag may be renamed, as well as a type.
        let renamed = namer.resolver.resolve(value).spelling;
        let is_whole = is_tag(renamed.plain().as_bytes());
        let text = match if is_whole { &renamed } else { value } {
            Label::Text(text) => text.trim(),
            Label::Missing => return Err(message!("a tag is missing"; "give O for no entity")),
            id if options.tags.is_empty() => {
                return Err(message!(
                    "{id} is a number, not a tag";
                    "name the ids with {TAGS}. If it marks padding, give it as {IGNORE_TRUE}"
                ));
            }
            id => {
                return Err(message!(
                    "{TAGS} has no tag for the id {id}";
                    "add it there. If it marks padding in the truth, give it as {IGNORE_TRUE}"
                ));
            }
        };
        let (prefix, kind) = text.split_once('-').unwrap_or((text, "_"));
        let folds = namer.resolver.rules.fold_case;
        let prefix = if folds { prefix.to_ascii_uppercase() } else { prefix.into() };
        // BMES calls the inside of an entity its middle.
        let prefix = if prefix == "M" && text.len() > 1 { "I".into() } else { prefix };
        let has_prefix = prefix.len() == 1 && "BIESLU".contains(&prefix) && !kind.is_empty();
        let is_declared = options.scheme == Some(Scheme::Io) && !namer.resolver.finds_classes();
        let usual = with_usual_prefix(text).filter(|_| !has_prefix && !is_declared);
        let (prefix, kind) = match options.scheme {
            _ if prefix == "O" && text.len() == 1 => return Ok(Self::OUTSIDE),
            _ if usual.is_some() => {
                return Err(message!(
                    "the tag {} marks its place in an entity, but not as {} does",
                    Label::text(text), Label::text(&usual.unwrap_or_default());
                    "rename each such tag with {LABEL_MAP}. If it is just a type, give \
                     {WITHOUT_PREFIXES} and list the types with {LABELS}"
                ));
            }
            Some(Scheme::Io) if !has_prefix || text.len() == 1 => ("I", text),
            _ if has_prefix => (&*prefix, kind),
            _ => {
                return Err(message!(
                    "the tag {} is not O, and does not start with B-, I-, E-, S-, L- or U-",
                    Label::text(text);
                    "repair it or, if each tag is just a type, give {WITHOUT_PREFIXES}"
                ));
            }
        };
        // Each scheme's name lists its prefixes.
        let strict = options.scheme.filter(|_| options.is_strict).map(Scheme::name);
        if let Some(scheme) = strict.filter(|name| !name.contains(prefix)) {
            return Err(message!(
                "the tag {} is none of {scheme}", Label::text(text);
                "name the tags' own scheme with {SCHEME}, or leave out {STRICT_TAGS}"
            ));
        }
        let Some(class) = options.class(&Label::text(kind), kind == text, namer)? else {
            return Ok(Self::OUTSIDE);
        };
        Ok(Self { class, opens: "BSU".contains(prefix), closes: "ELSU".contains(prefix) })
    }
}

/// `B-LOC` for `LOC-B`, `B_LOC`, `LOC_B` and CoNLL-U's `NER=B-LOC`.
fn with_usual_prefix(tag: &str) -> Option<String> {
    let is_prefix = |part: &str| part.len() == 1 && "BIMES".contains(part);
    let first = tag.split_once(['_', '.', ':']).filter(|(first, _)| is_prefix(first));
    let last = tag.rsplit_once(['-', '_']).filter(|(_, last)| is_prefix(last));
    let mut values = tag.split(['=', '|']).skip(1).filter_map(|value| value.split_once('-'));
    let first = first.or(values.find(|(first, _)| is_prefix(first)));
    let (prefix, kind) = first.or(last.map(|(kind, prefix)| (prefix, kind)))?;
    Some(format!("{prefix}-{kind}"))
}

impl SpanMatcher {
    /// The code of an entity's type, unless that is renamed to `O`. With `is_tag`, it is the whole tag.
    pub(super) fn class(
        &self,
        kind: &Label,
        is_tag: bool,
        namer: &mut Namer,
    ) -> Result<Option<u32>, Message> {
        let resolver = &namer.resolver;
        if !is_tag && self.ignored.iter().any(|own| resolver.key(own) == resolver.key(kind)) {
            return Err(message!(
                "{IGNORE_TRUE} takes whole tags, but {kind} is a type";
                "leave it out of the scores with {EXCLUDE}, or rename it to O with {LABEL_MAP}"
            ));
        }
        let outside = Label::text("O");
        let is_dropped = *kind != outside && resolver.resolve(kind).spelling == outside;
        (!is_dropped).then(|| namer.code(kind)).transpose()
    }
}

/// Appends the entities, and returns how many break the scheme. `tags` has the position of each.
///
/// An entity is the longest run of one type that no tag opens or closes on the way.
pub fn decode(tags: &[(u32, Tag)], options: &SpanMatcher, entities: &mut Vec<Entity>) -> usize {
    let tag = |at: usize| tags.get(at).map_or(Tag::OUTSIDE, |(_, tag)| *tag);
    let (mut malformed, mut end) = (0, 0);
    while let Some(skipped) = tags[end..].iter().position(|(_, own)| own.class != NO_CLASS) {
        let mut start = end + skipped;
        let (first, before) = (tag(start), tag(start.wrapping_sub(1)));
        end = start + 1;
        while !tag(end - 1).closes && !tag(end).opens && tag(end).class == first.class {
            end += 1;
        }
        let (last, after) = (tag(end - 1), tag(end));
        let is_sound = match options.scheme {
            None | Some(Scheme::Iob2) => first.opens,
            Some(Scheme::Ioe2) => last.closes,
            Some(Scheme::Iobes | Scheme::Bilou) => first.opens && last.closes,
            Some(Scheme::Ioe1) => !last.closes || after.class == first.class,
            Some(Scheme::Iob1) => {
                // In IOB1 a B only parts two entities of one type, so it may not follow another's.
                let is_cut = after.opens && ![NO_CLASS, first.class].contains(&after.class);
                (!first.opens || before.class == first.class) && !(last.opens && is_cut)
            }
            Some(Scheme::Io) => true,
        };
        malformed += usize::from(!is_sound);
        if options.is_strict && !is_sound {
            // There, the tags that follow a stray B still make an entity.
            start = if options.scheme == Some(Scheme::Iob1) { start + 1 } else { end };
        }
        if start < end {
            let (start, end) = (tags[start].0.into(), u64::from(tags[end - 1].0) + 1);
            entities.push(Entity { start, end, class: first.class });
        }
    }
    malformed
}
