# Wikipedia's pseudocode: the inliers exclude the sample, and are refitted if there are enough.
my ($t, $seed) = @ARGV;
my @data = map { [split] } <STDIN>;
srand($seed + 1);
sub fit_line {
    my ($mx, $my, $sxy, $sxx) = (0, 0, 0, 0);
    for (@_) { $mx += $data[$_][0] / @_; $my += $data[$_][1] / @_ }
    for (@_) { $sxy += ($data[$_][0] - $mx) * ($data[$_][1] - $my); $sxx += ($data[$_][0] - $mx)**2 }
    return ($sxy / $sxx, $my - $sxy / $sxx * $mx);
}
my ($best_size, $last_size) = (0, 0);
print "subset\tslope\tintercept\tn_inliers\tis_best\n";
for my $iteration (1 .. 250) {
    my @pool = 0 .. $#data;
    my @sample = map { splice @pool, rand @pool, 1 } 1 .. 2;
    next if $data[$sample[0]][0] == $data[$sample[1]][0];
    my ($m, $c) = fit_line(@sample);
    my @inliers = grep { abs($data[$_][1] - $m * $data[$_][0] - $c) < $t } @pool;
    ($m, $c) = fit_line(@sample, @inliers) if @inliers > @data / 5;
    my $size = @inliers + 2;
    printf "%s\t%s\t%s\t%d\t%s\n", "@sample", $m, $c, $size, $size > $best_size ? "yes" : "no";
    $best_size = $size if $size > $best_size;
    $last_size = $size;
}
