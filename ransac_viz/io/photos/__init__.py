"""Read two photos, and find or read their tentative matches."""
