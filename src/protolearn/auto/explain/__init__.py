"""Reading a fitted default model: its cases, reasons and points."""
