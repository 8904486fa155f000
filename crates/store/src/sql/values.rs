//! How askonce's types go into parameters and come out of rows.

use askonce_core::{
    digest::Digest,
    ids::{
        CallId, ContradictionId, ConversationKey, DeliveryId, HandoffId, InstanceId, IntentId, KbId, KeyId,
        MessageKey, PassageId, PhrasingId, ReplyKey, SourceId, SyncId, TemplateId, TextId, TokenId,
        WebhookId,
    },
    matching::PhrasingKind,
    money::Money,
    names::{Actor, ChannelName, ConversationId, CustomerKey, DocumentId, FaqId, KbName, SourceName},
    question::{Question, QuestionKey},
    refresh::Doublings,
    retrieval::Marks,
    scope::Scope,
    time::Moment,
    vector::Vector,
};
use half::{f16, slice::HalfFloatSliceExt, vec::HalfFloatVecExt};
use pgvector::HalfVector;
use serde::{Serialize, de::DeserializeOwned};
use sqlx::{Decode, Postgres, Row as _, Sqlite, Type, postgres::PgRow, sqlite::SqliteRow};

use crate::{Result, StoreError};

/// A parameter. A NULL keeps its type, which PostgreSQL needs.
#[derive(Clone)]
#[cfg_attr(test, derive(Debug))]
pub(crate) enum Value {
    Integer(Option<i64>),
    Boolean(Option<bool>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
    Vector(Option<Vec<f16>>),
}

/// What FAQs and passages have, as they belong to no one scope.
pub(crate) const NO_SCOPE: Option<Scope> = None;

/// It is stored as zeros and not as NULL, so that it can be part of a key.
pub(crate) fn stored_scope(scope: Option<Scope>) -> Digest {
    scope.map_or_else(Digest::default, |scope| scope.0)
}

impl FromRow for Option<Scope> {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Some(Scope(row.take()?)).filter(|scope| scope.0 != stored_scope(NO_SCOPE)))
    }
}

/// A value kept as JSON in a text column.
pub(crate) struct Json<T>(pub T);

macro_rules! parameters {
    ($($source:ty => |$value:ident| $converted:expr,)*) => {$(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $converted
            }
        }
    )*};
}

parameters! {
    i64 => |value| Self::Integer(Some(value)),
    Option<i64> => |value| Self::Integer(value),
    u32 => |value| i64::from(value).into(),
    usize => |value| i64::try_from(value).unwrap_or(i64::MAX).into(),
    bool => |value| Self::Boolean(Some(value)),
    &str => |value| Self::Text(Some(value.to_owned())),
    Option<&str> => |value| Self::Text(value.map(str::to_owned)),
    &[u8] => |value| Self::Bytes(Some(value.to_vec())),
    Option<CustomerKey> => |value| Self::Bytes(value.map(|key| key.0.0.to_vec())),
    &Vector => |value| Self::Vector(Some(Vec::from_f32_slice(value.as_slice()))),
    &Question => |value| value.text().into(),
    Digest => |value| value.0.as_slice().into(),
    &Marks => |value| value.as_bytes().into(),
    Option<Scope> => |value| stored_scope(value).into(),
    PhrasingKind => |value| serde_json::json!(value).as_str().into(),
    Money => |value| value.nanos().into(),
    Option<Money> => |value| Self::Integer(value.map(Money::nanos)),
}

impl<T: Serialize> From<Json<T>> for Value {
    fn from(Json(value): Json<T>) -> Self {
        // A failure becomes a NULL, which every JSON column refuses.
        Self::Text(serde_json::to_string(&value).ok())
    }
}

enum AnyRow {
    Postgres(PgRow),
    Sqlite(SqliteRow),
}

/// A row that is read from left to right.
pub(crate) struct Row {
    row: AnyRow,
    column: usize,
}

impl From<PgRow> for Row {
    fn from(row: PgRow) -> Self {
        Self { row: AnyRow::Postgres(row), column: 0 }
    }
}

impl From<SqliteRow> for Row {
    fn from(row: SqliteRow) -> Self {
        Self { row: AnyRow::Sqlite(row), column: 0 }
    }
}

impl Row {
    pub fn take<T: FromRow>(&mut self) -> Result<T> {
        T::from_row(self)
    }

    fn column<T>(&mut self) -> Result<T>
    where
        T: for<'r> Decode<'r, Postgres> + Type<Postgres> + for<'r> Decode<'r, Sqlite> + Type<Sqlite>,
    {
        self.column += 1;
        Ok(match &self.row {
            AnyRow::Postgres(row) => row.try_get(self.column - 1)?,
            AnyRow::Sqlite(row) => row.try_get(self.column - 1)?,
        })
    }
}

/// Reads itself from the next one or more columns.
pub(crate) trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

macro_rules! columns {
    ($($target:ty => |$row:ident| $read:expr,)*) => {$(
        impl FromRow for $target {
            fn from_row($row: &mut Row) -> Result<Self> {
                $read
            }
        }
    )*};
}

columns! {
    i64 => |row| row.column(),
    Option<i64> => |row| row.column(),
    bool => |row| row.column(),
    Option<bool> => |row| row.column(),
    String => |row| row.column(),
    Option<String> => |row| row.column(),
    Vec<u8> => |row| row.column(),
    Option<Vec<u8>> => |row| row.column(),
    PhrasingKind => |row| serde_json::from_value(row.take::<String>()?.into()).map_err(StoreError::unreadable),
    Marks => |row| Ok(Marks::from_bytes(&row.take::<Vec<u8>>()?)),
    Money => |row| row.take().map(Money::from_nanos),
    Question => |row| Question::new(&row.take::<String>()?).map_err(StoreError::unreadable),
    Option<FaqId> => |row| row.take::<Option<String>>()?.map(FaqId::try_from).transpose().map_err(StoreError::unreadable),
    Digest => |row| row.take::<Vec<u8>>()?.as_slice().try_into().map(Digest).map_err(StoreError::unreadable),
}

macro_rules! wrappers {
    ($($wrapper:ident),*) => {$(
        parameters! { $wrapper => |value| value.0.into(), }
        columns! { $wrapper => |row| row.take().map($wrapper), }
    )*};
}
wrappers!(
    KbId,
    IntentId,
    PhrasingId,
    PassageId,
    TextId,
    ContradictionId,
    CallId,
    InstanceId,
    KeyId,
    TokenId,
    SourceId,
    SyncId,
    TemplateId,
    HandoffId,
    WebhookId,
    DeliveryId,
    ConversationKey,
    ReplyKey,
    MessageKey,
    Moment,
    Scope,
    QuestionKey,
    CustomerKey,
    Doublings
);

macro_rules! names {
    ($($name:ident),*) => {$(
        parameters! { &$name => |value| value.as_str().into(), }
        columns! { $name => |row| row.take::<String>()?.parse().map_err(StoreError::unreadable), }
    )*};
}
names!(KbName, FaqId, DocumentId, Actor, ChannelName, ConversationId, SourceName);

impl FromRow for Option<Vec<f16>> {
    fn from_row(row: &mut Row) -> Result<Self> {
        row.column += 1;
        Ok(match &row.row {
            AnyRow::Postgres(inner) => inner.try_get::<Option<HalfVector>, _>(row.column - 1)?.map(Vec::from),
            AnyRow::Sqlite(inner) => {
                let bytes: Option<&[u8]> = inner.try_get(row.column - 1)?;
                bytes.map(|bytes| bytes.as_chunks().0.iter().copied().map(f16::from_le_bytes).collect())
            }
        })
    }
}

impl FromRow for Option<Vector> {
    fn from_row(row: &mut Row) -> Result<Self> {
        let halves: Option<Vec<f16>> = row.take()?;
        let vector = |halves: Vec<f16>| Vector::normalised(&halves.to_f32_vec());
        halves.map(|it| vector(it).ok_or_else(|| StoreError::unreadable("a vector of no length"))).transpose()
    }
}

impl FromRow for Vector {
    fn from_row(row: &mut Row) -> Result<Self> {
        row.take::<Option<Self>>()?.ok_or_else(|| StoreError::unreadable("a missing vector"))
    }
}

impl<T: DeserializeOwned> FromRow for Json<T> {
    fn from_row(row: &mut Row) -> Result<Self> {
        serde_json::from_str(&row.take::<String>()?).map(Json).map_err(StoreError::unreadable)
    }
}

impl<A: FromRow, B: FromRow> FromRow for (A, B) {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok((row.take()?, row.take()?))
    }
}

impl<A: FromRow, B: FromRow, C: FromRow> FromRow for (A, B, C) {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok((row.take()?, row.take()?, row.take()?))
    }
}
