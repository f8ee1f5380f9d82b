"""From scans or regional series to quality-checked edges."""
