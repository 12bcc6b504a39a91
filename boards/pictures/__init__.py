"""Pictures of a board or an entry, for a README or the preview of a link."""
