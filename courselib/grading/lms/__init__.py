"""Between the course and an LMS: its download in, its gradebook file and feedback upload out."""
