"""Word lists, carriers, pa-ta-ka, metadata and summaries."""
