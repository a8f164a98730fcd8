"""Drawing that no one game owns: SVG, charts, pages, pixels and the window."""
