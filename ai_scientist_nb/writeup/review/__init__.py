"""The review stage: reviews, revisions and the response."""
