//! Measures JSON before it is parsed: a value of two bytes takes about a hundred once it is in a tree.

/// JSON with more values than are allowed.
#[derive(Debug, PartialEq, Eq)]
pub struct TooManyValues<'a> {
    /// The outermost object's key under which the limit was passed, as it is written.
    pub key: Option<&'a str>,
}

/// Counts the items of arrays and the members of objects, an empty one as one. It allocates nothing, and leaves
/// faults of syntax to the parser.
pub fn check_json_values(json: &[u8], most: usize) -> Result<(), TooManyValues<'_>> {
    if json.len() <= most {
        return Ok(());
    }
    let (mut values, mut depth, mut text, mut key) = (0, 0_isize, 0..0, None);
    let mut bytes = json.iter().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => {
                while let Some((end, byte)) = bytes.next() {
                    match byte {
                        b'\\' => _ = bytes.next(),
                        b'"' => {
                            text = at + 1..end;
                            break;
                        }
                        _ => {}
                    }
                }
            }
            b':' if depth == 1 => key = Some(text.clone()),
            b'[' | b'{' => (values, depth) = (values + 1, depth + 1),
            b']' | b'}' => depth -= 1,
            b',' => values += 1,
            _ => {}
        }
        if values > most {
            let key = key.filter(|_| depth > 1).and_then(|key| str::from_utf8(&json[key]).ok());
            return Err(TooManyValues { key });
        }
    }
    Ok(())
}
