"""What any long job needs: files, workers, threads, Ray, progress and Ctrl-C."""
