/* Single precision, the line as ax + by + c = 0, and a do-while against a repeated index. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

float px[1000], py[1000];

int main(int argc, char **argv) {
    float threshold = atof(argv[1]);
    int seed = atoi(argv[2]) + 1, n = 0, best = -1, previous = -1, limit = 300;
    while (scanf("%f %f", &px[n], &py[n]) == 2) n++;
    srand(seed);
    puts("iter,subset,slope,intercept,n_inliers,is_best");
    for (int it = 0; it < limit; it++) {
        int p = rand() % n, q;
        do q = rand() % n; while (q == p);
        float a = py[p] - py[q], b = px[q] - px[p], c = -(a * px[p] + b * py[p]);
        int count = 0;
        for (int k = 0; k < n; k++) {
            float d = (a * px[k] + b * py[k] + c) / b;
            if (fabsf(d) < threshold) count++;
        }
        printf("%d,%d %d,%f,%f,%d,%d\n", it, p, q, -a / b, -c / b, count, count > best);
        if (count > best) best = count;
        previous = count;
    }
}
