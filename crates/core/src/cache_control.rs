//! The request directives of `Cache-Control` (RFC 9111, section 5.2.1).

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheControl {
    /// Go to the origin whatever is stored.
    pub no_cache: bool,
    /// Keep nothing of this question or its answer.
    pub no_store: bool,
    /// Never go to the origin.
    pub only_if_cached: bool,
    /// Serve no generated answer older than this.
    pub max_age: Option<Duration>,
}

impl CacheControl {
    /// Adds one header line's directives. Unknown ones are ignored, and an unreadable age counts as zero.
    pub fn with(mut self, line: &str) -> Self {
        for directive in line.split(',') {
            let (name, value) = directive.split_once('=').unwrap_or((directive, ""));
            match name.trim().to_ascii_lowercase().as_str() {
                "no-cache" => self.no_cache = true,
                "no-store" => self.no_store = true,
                "only-if-cached" => self.only_if_cached = true,
                "max-age" => {
                    let age = Duration::from_secs(value.trim().trim_matches('"').parse().unwrap_or(0));
                    self.max_age = Some(self.max_age.map_or(age, |earlier| earlier.min(age)));
                }
                _ => {}
            }
        }
        self
    }

    pub fn accepts_age(&self, age: Duration) -> bool {
        self.max_age.is_none_or(|limit| age < limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_add_up_across_lines_and_the_strictest_age_wins() {
        let control =
            CacheControl::default().with("No-Store, max-age=\"60\", x=1").with("only-if-cached,max-age=90");
        let max_age = Some(Duration::from_secs(60));
        assert_eq!(control, CacheControl { no_cache: false, no_store: true, only_if_cached: true, max_age });
    }

    #[test]
    fn an_unreadable_age_accepts_nothing() {
        assert!(!CacheControl::default().with("max-age=soon").accepts_age(Duration::ZERO));
    }
}
