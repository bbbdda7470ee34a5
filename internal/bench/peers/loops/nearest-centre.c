void kernel(const float points[restrict M][K], const float centres[restrict N][K], int *restrict labels) {
    for (int i = 0; i < M; i++) {
        int label = 0;
        float least = 1e30f;
        for (int j = 0; j < N; j++) {
            float s = 0;
            for (int p = 0; p < K; p++) s += (points[i][p] - centres[j][p]) * (points[i][p] - centres[j][p]);
            if (s < least) label = j, least = s;
        }
        labels[i] = label;
    }
}
