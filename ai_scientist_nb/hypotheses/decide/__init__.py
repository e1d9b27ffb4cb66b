"""The decide stage: stop, add people, or plan another experiment."""
