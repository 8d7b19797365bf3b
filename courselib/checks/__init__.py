"""What a test cell calls: compare, score, explain. It holds no hidden case and no answer."""
