"""The engines, which play matches of any game between any players. See docs/architecture.md."""
