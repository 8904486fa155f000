//! One face for the local encoder and for a provider.

use std::{collections::HashMap, fmt, path::Path, sync::Arc};

use askonce_core::{
    ids::EmbedderId,
    money::{Price, Tokens},
    vector::Vector,
};
use askonce_providers::Credentials;
use parking_lot::RwLock;
use tokio::sync::SetOnce;

use crate::{
    EmbedError, Embedded, Embedding, EmbeddingConfig, LoadError, Priority,
    local::Local,
    remote::{self, Remote},
};

/// A loaded embedding model. Clones share it, and its threads end with the last of them.
#[derive(Clone)]
pub struct Embedder(Arc<Loaded>);

struct Loaded {
    model: String,
    price: RwLock<Option<Price>>,
    backend: Backend,
}

enum Backend {
    Local(Local),
    Remote(Box<Remote>),
    Known { id: EmbedderId, vectors: HashMap<String, Vector>, others: Option<Embedder> },
    Awaited { id: EmbedderId, config: Box<EmbeddingConfig>, arrived: Box<SetOnce<Backend>> },
}

impl Embedder {
    /// Downloads a local model unless it is cached. A provider is not called until the first `embed`.
    pub async fn load(config: &EmbeddingConfig, http: reqwest::Client) -> Result<Self, LoadError> {
        config.check()?;
        let backend = match &config.base_url {
            Some(base_url) => Backend::Remote(Box::new(Remote::new(config, base_url, http)?)),
            None => Backend::Local(Local::load(config).await?),
        };
        Ok(Self(Arc::new(Loaded { model: config.model().to_owned(), price: config.price.into(), backend })))
    }

    /// Stands in for a local model that has yet to be downloaded by [`Self::fetch`]. `None` if none has.
    ///
    /// Until then questions are shed and background work waits. Its id does not tell one model from another, so it
    /// is only for a store that is thrown away.
    pub fn awaiting_download(config: &EmbeddingConfig) -> Result<Option<Self>, LoadError> {
        config.check()?;
        if config.base_url.is_some() || Local::is_on_disk(config)? {
            return Ok(None);
        }
        let (model, price) = (config.model().to_owned(), config.price.into());
        let (id, config) = (EmbedderId::new("awaited"), Box::new(config.clone()));
        let backend = Backend::Awaited { id, config, arrived: Box::default() };
        Ok(Some(Self(Arc::new(Loaded { model, price, backend }))))
    }

    pub async fn fetch(&self) -> Result<(), LoadError> {
        if let Backend::Awaited { config, arrived, .. } = self.backend() {
            // Whoever was first has loaded the same.
            let _ = arrived.set(Backend::Local(Local::load(config).await?));
        }
        Ok(())
    }

    pub fn is_awaited(&self) -> bool {
        matches!(self.backend(), Backend::Awaited { .. })
    }

    /// Returns at once unless it [is awaited](Self::is_awaited).
    pub async fn arrival(&self) {
        if let Backend::Awaited { arrived, .. } = self.backend() {
            arrived.wait().await;
        }
    }

    fn backend(&self) -> &Backend {
        match &self.0.backend {
            awaited @ Backend::Awaited { arrived, .. } => arrived.get().unwrap_or(awaited),
            backend => backend,
        }
    }

    /// Gives the centred vectors that were made before. Any other text is for `others`, or fails.
    pub fn of_known(vectors: HashMap<String, Vector>, others: Option<Self>) -> Self {
        let backend = Backend::Known { id: EmbedderId::new("known"), vectors, others };
        Self(Arc::new(Loaded { model: "known".into(), price: None.into(), backend }))
    }

    /// Changes when the vectors would, and not with the place that a local model was loaded from.
    pub fn id(&self) -> &EmbedderId {
        match &self.0.backend {
            Backend::Local(local) => &local.id,
            Backend::Remote(remote) => &remote.id,
            Backend::Known { id, .. } | Backend::Awaited { id, .. } => id,
        }
    }

    /// As configured.
    pub fn model(&self) -> &str {
        &self.0.model
    }

    /// Where a local model's files are. A copy of this folder serves as `model` on a machine that is offline.
    pub fn folder(&self) -> Option<&Path> {
        match self.backend() {
            Backend::Local(local) => Some(&local.folder),
            _ => None,
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.0.backend, Backend::Remote(_))
    }

    pub fn price(&self) -> Option<Price> {
        *self.0.price.read()
    }

    /// Takes the key, the headers and the price of `config`, which must name the same provider, or none of them.
    pub fn change_account(&self, config: &EmbeddingConfig) -> Result<(), LoadError> {
        config.check()?;
        if let Backend::Remote(remote) = &self.0.backend {
            let credentials = Credentials::new(config.api_key.as_ref(), &config.headers)?;
            *remote.credentials.write() = Arc::new(credentials);
        }
        *self.0.price.write() = config.price;
        Ok(())
    }

    /// The tokens that a text may have, with special tokens and the prefix already deducted.
    pub fn window(&self) -> usize {
        match self.backend() {
            Backend::Awaited { .. } => usize::MAX,
            Backend::Local(local) => local.tokenizer.window(),
            Backend::Remote(remote) => remote.window,
            Backend::Known { others, .. } => others.as_ref().map_or(usize::MAX, Self::window),
        }
    }

    /// Without special tokens, and an over-estimate for a provider. Reads all of `text` on this thread.
    pub fn count_tokens(&self, text: &str) -> usize {
        match self.backend() {
            Backend::Local(local) => local.tokenizer.count(text),
            Backend::Known { others: Some(others), .. } => others.count_tokens(text),
            _ => remote::count_tokens(text),
        }
    }

    /// The most texts for one `embed` call.
    pub fn batch_size(&self) -> usize {
        match self.backend() {
            Backend::Awaited { config, .. } => Local::batch_size_of(config),
            Backend::Local(local) => local.batch_size,
            Backend::Remote(remote) => remote.batch_size,
            Backend::Known { others, .. } => others.as_ref().map_or(usize::MAX, Self::batch_size),
        }
    }

    /// For a provider this is exactly one call, unless there are no texts. Dropping the future
    /// withdraws the texts that are still queued.
    pub async fn embed(&self, texts: Vec<String>, priority: Priority) -> Result<Embedded, EmbedError> {
        if texts.is_empty() {
            return Ok(Embedded::default());
        }
        if texts.len() > self.batch_size() {
            return Err(EmbedError::TooManyTexts { given: texts.len(), limit: self.batch_size() });
        }
        if matches!(priority, Priority::Background) {
            self.arrival().await;
        }
        match self.backend() {
            Backend::Awaited { .. } => Err(EmbedError::Overloaded),
            Backend::Local(local) => local.embed(texts, priority).await,
            Backend::Remote(remote) => remote.embed(&texts, priority).await,
            Backend::Known { vectors, others, .. } => {
                let known = |text| Some(Embedding { vector: vectors.get(text)?.clone(), truncated: false });
                match (texts.iter().map(known).collect(), others) {
                    (Some(embeddings), _) => Ok(Embedded { embeddings, tokens: Tokens::default() }),
                    (None, Some(others)) => Box::pin(others.embed_centred(texts, priority)).await,
                    (None, None) => Err(EmbedError::Encoder("a text has no known vector".into())),
                }
            }
        }
    }

    /// As [`Self::embed`], with unrelated texts at a cosine near 0. This is what is stored and compared.
    pub async fn embed_centred(
        &self,
        texts: Vec<String>,
        priority: Priority,
    ) -> Result<Embedded, EmbedError> {
        let mut embedded = self.embed(texts, priority).await?;
        if let Backend::Local(Local { centre: Some(centre), .. }) = self.backend() {
            embedded.embeddings.iter_mut().for_each(|embedding| centre.take_from(&mut embedding.vector));
        }
        Ok(embedded)
    }
}

impl fmt::Debug for Embedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Embedder").field("model", &self.model()).field("id", self.id()).finish()
    }
}
