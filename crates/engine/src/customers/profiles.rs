//! Profiles: the database is the truth, Redis holds copies, and the fence says whether a copy stands.

use askonce_core::{
    fence::{Change, Stamp},
    names::{Actor, CustomerId, KbName},
};
use askonce_providers::JsonObject;
use askonce_store::RedisKey;

use crate::{Engine, Error, Result, copies::jittered, resident::ResidentKb};

const LARGEST_PROFILE: usize = 16_000;

impl Engine {
    pub async fn customer(&self, kb: &KbName, id: &CustomerId) -> Result<JsonObject> {
        let profile = self.db.profile(self.fleet.kb(kb)?.id, id.key(&self.keys.customers)).await?;
        profile.ok_or(Error::NotFound("customer"))
    }

    /// Returns once no instance uses the earlier profile.
    pub async fn put_customer(
        &self,
        actor: &Actor,
        kb: &KbName,
        id: &CustomerId,
        profile: JsonObject,
    ) -> Result<JsonObject> {
        if serde_json::json!(profile).to_string().len() > LARGEST_PROFILE {
            let message = format!("a profile may have at most {LARGEST_PROFILE} bytes of JSON");
            return Err(Error::Invalid { param: None, message });
        }
        let (mut edit, customer) = (self.edit(&*self.fleet.kb(kb)?).await?, id.key(&self.keys.customers));
        if edit.save_profile(customer, &profile).await? {
            self.commit(edit, actor, Change::Customer { customer, intents: vec![] }).await?;
        }
        Ok(profile)
    }

    /// With their conversations and the answers that were kept for them. One who is unknown is no error.
    pub async fn delete_customer(&self, actor: &Actor, kb: &KbName, id: &CustomerId) -> Result<()> {
        let (kb, customer) = (self.fleet.kb(kb)?, id.key(&self.keys.customers));
        let mut edit = self.edit(&kb).await?;
        let intents = edit.delete_customer(customer).await?;
        self.commit(edit, actor, Change::Customer { customer, intents }).await?;
        if let Some(redis) = &self.redis {
            redis.delete(RedisKey::Profile(kb.id, customer)).await;
        }
        self.forget_conversations(kb.id, customer).await
    }

    /// The attributes that answers vary by. Only those ever reach Redis.
    pub(crate) async fn varied_profile(&self, kb: &ResidentKb, id: &CustomerId) -> Result<JsonObject> {
        let customer = id.key(&self.keys.customers);
        let key = RedisKey::Profile(kb.id, customer);
        if let Some(redis) = &self.redis
            && let Some((stamp, attributes)) = redis.get::<(Stamp, JsonObject)>(key).await
            && stamp.revision == kb.stamp().revision
            && kb.fence.admits_customer(stamp, customer)
        {
            return Ok(attributes);
        }
        let profile =
            self.with_database(self.cache.tier_deadline / 2, self.db.profile(kb.id, customer)).await?;
        let mut attributes = profile.unwrap_or_default();
        attributes.retain(|name, _| kb.settings.vary_by_profile.contains(name));
        if let Some(redis) = &self.redis {
            redis.set(key, &(kb.stamp(), &attributes), jittered(self.cache.exact_ttl)).await;
        }
        Ok(attributes)
    }
}
