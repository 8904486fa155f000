//! PostgreSQL, SQLite and Redis storage for askonce.
