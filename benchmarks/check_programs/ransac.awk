# Indices from 1, distances by the cross product, and no line in the log.
{ X[NR] = $1; Y[NR] = $2 }
END {
    t = ENVIRON["T"] + 0; srand(ENVIRON["SEED"] + 1)
    print "subset n_inliers is_best"
    for (trial = 1; trial <= 300; trial++) {
        u = 1 + int(rand() * NR)
        v = 1 + int(rand() * (NR - 1)); if (v >= u) v++
        dx = X[v] - X[u]; dy = Y[v] - Y[u]; len = sqrt(dx * dx + dy * dy)
        if (len == 0) continue
        count = 0
        for (k = 1; k <= NR; k++) {
            e = (dx * (Y[k] - Y[u]) - dy * (X[k] - X[u])) / len
            if (e < 0) e = -e
            if (e <= t) count++
        }
        print u, v, count, (count >= best)
        if (count >= best) best = count
        previous = count
    }
}
