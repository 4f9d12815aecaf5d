"""Pictures and words as a web page, drawn by Plotly in the browser."""
