//! Servers that one scenario has to itself, so that it can kill, freeze and cut them off.

mod pgbouncer;
mod postgres;
mod redis;
mod relay;
mod server;
mod session;

pub use self::{
    pgbouncer::PgBouncer,
    postgres::PostgresServer,
    redis::{REDIS_PASSWORD, RedisServer},
    relay::PostgresRelay,
    session::PostgresSession,
};
