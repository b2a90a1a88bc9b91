from flint import arb, ctx

from verify.certificates.orbits import enclosed_orbit
from verify.certificates.reading import CertificateReader
from verify.certificates.record import RecursionSection


def test_a_coupled_flow_that_depends_on_time_is_enclosed_to_half_of_the_bits():
    """x = exp(t) and y = exp(2t) + t."""
    flow = RecursionSection("t", "0", {"x": "1", "y": "1"}, {"x": "(y - t)/x", "y": "2*x^2 + 1"}, continuous=True)
    x, y = enclosed_orbit(CertificateReader(flow).dynamics(), 192).at(2)
    with ctx.workprec(400):
        assert x.contains(arb(2).exp()) and y.contains(arb(4).exp() + 2)
    assert min(x.rel_accuracy_bits(), y.rel_accuracy_bits()) > 75
