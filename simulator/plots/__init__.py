"""Live plots. A plot is plain data, shown with pyqtgraph and exported with matplotlib."""
