"""Every prompt that CoPiC sends, as Jinja templates."""
