//! What a site has stored, read behind its gateways' backs.

use std::{fs, path::Path};

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::Site;

impl Site {
    pub fn database_url(&self) -> String {
        let url = self.settings.get("storage.database_url").and_then(|url| url.as_str());
        url.map_or_else(|| format!("sqlite://{}/askonce.db", self.folder().display()), str::to_owned)
    }

    /// The first column of each row, which must be text.
    pub async fn sql(&self, statement: &str) -> Vec<String> {
        let mut connection = PgConnection::connect(&self.database_url()).await.unwrap();
        let rows = sqlx::query_scalar(AssertSqlSafe(statement)).fetch_all(&mut connection).await;
        rows.unwrap_or_else(|error| panic!("{statement}: {error}"))
    }

    pub async fn sql_number(&self, expression: &str) -> i64 {
        self.sql(&format!("SELECT ({expression})::text")).await[0].parse().unwrap()
    }

    /// Every file, table and Redis key, each under its name. Logs and the spool are among the files.
    pub async fn dump(&self) -> Vec<(String, String)> {
        let mut parts = vec![];
        read_files(self.folder(), &mut parts);
        let Some((_, redis)) = &self.services else { return parts };
        for table in self.sql("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'").await {
            let rows = self.sql(&format!("SELECT it::text FROM {table} it")).await;
            parts.push((table, rows.join("\n")));
        }
        parts.extend(redis.entries().into_iter().map(|entry| (entry.key, entry.value)));
        parts
    }

    pub fn redis_entries(&self) -> Vec<crate::services::RedisEntry> {
        self.redis().entries()
    }
}

fn read_files(folder: &Path, parts: &mut Vec<(String, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            read_files(&path, parts);
        } else if let Ok(bytes) = fs::read(&path) {
            parts.push((path.display().to_string(), String::from_utf8_lossy(&bytes).into_owned()));
        }
    }
}
