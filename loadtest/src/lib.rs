//! A scripted provider and scenarios for testing and measuring askonce.
