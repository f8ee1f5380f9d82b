"""Figures and pages. They read result tables and compute no statistics."""
