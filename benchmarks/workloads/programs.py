"""Programs as their users write them, whose einsums can go to einc or to a peer."""

import functools
import math
import string
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Run = Callable[[], Any]


class Workload(NamedTuple):
    """`prepare` takes an engine's name, does the set-up, and returns the part that is timed.

    The first peer's result is the reference, which einc must meet within a relative tolerance.
    """

    prepare: Callable[[str], Run]
    peers: tuple[str, ...]
    tolerance: float
    max_mib: float = math.inf


def get_einsum(engine: str) -> Callable[..., Any]:
    if engine == "einc":
        import einc

        return einc.einsum
    return functools.partial(np.einsum, optimize=engine == "numpy-optimize")


def coupled_cluster(basis: str, *, triples: bool) -> Workload:
    """The correlation energy of water in PySCF, by CCSD or CCSDT."""

    def prepare(engine: str) -> Run:
        from pyscf import lib

        lib.numpy_helper.EINSUM_BACKEND = "pytblis" if engine == "pytblis" else None
        if engine == "einc":
            # The solvers bind this name when they are imported.
            lib.einsum = get_einsum(engine)
        from pyscf import gto, scf
        from pyscf.cc import rccsd, rccsdt

        if engine == "einc":
            rccsdt._einsum = lambda _, *arguments, **options: lib.einsum(*arguments, **options)
        water = gto.M(atom="O 0 0 0; H 0 -0.757 0.587; H 0 0.757 0.587", basis=basis, verbose=0)
        mean_field = scf.RHF(water).run(conv_tol=1e-11)

        def run() -> Any:
            solver = (rccsdt.RCCSDT if triples else rccsd.RCCSD)(mean_field)
            if triples:
                solver.set_einsum_backend("pytblis" if engine == "pytblis" else "numpy")
            return solver.run().e_corr

        return run

    return Workload(prepare, ("pytblis",) if triples else ("pytblis", "pyscf"), 1e-7)


def dmrg(sites: int, bond: int) -> Workload:
    """The ground state of a Heisenberg chain in quimb. Bonds grow, so shapes rarely repeat."""

    def prepare(engine: str) -> Run:
        import quimb.tensor as qtn

        def solve(sites: int, bond: int) -> Any:
            bonds = [bond // 8, bond // 4, bond // 2, bond, bond]
            start = qtn.MPS_rand_state(sites, bonds[0], dtype="complex128", seed=0)
            hamiltonian = qtn.MPO_ham_heis(sites).astype("complex128")
            solver = qtn.DMRG2(hamiltonian, bond_dims=bonds, cutoffs=1e-12, p0=start)
            solver.solve(tol=1e-12, max_sweeps=len(bonds))
            return solver.energy

        # A small run first lets Numba compile quimb's own helpers.
        solve(6, 16)
        if engine == "einc":
            get_einsum(engine)
            qtn.set_contract_backend("einc")
            qtn.set_tensor_linop_backend("einc")
        return lambda: solve(sites, bond)

    return Workload(prepare, ("numpy",), 1e-5)


def cp_decomposition(shape: tuple[int, ...], rank: int) -> Workload:
    """Twenty rounds of alternating least squares in TensorLy."""

    def prepare(engine: str) -> Run:
        import opt_einsum
        import tensorly
        from tensorly.decomposition import parafac

        tensor = tensorly.random.random_cp(shape, rank, full=True, random_state=0)
        if engine != "tensorly":
            tensorly.tenalg.set_backend("einsum")
            tensorly.tenalg.use_dynamic_dispatch()
            tensorly.einsum = get_einsum(engine) if engine == "einc" else opt_einsum.contract
        options = {"tol": 1e-30, "random_state": 1, "return_errors": True}
        return lambda: parafac(tensor, rank, 20, "random", **options)[1][-1]

    return Workload(prepare, ("tensorly", "opt_einsum"), 1e-7)


def notebook(cells: dict[str, tuple[int, ...]]) -> Workload:
    """Different einsums, each run once. Each has its labels' extents in order of appearance."""

    def prepare(engine: str) -> Run:
        rng, einsum, calls = np.random.default_rng(0), get_einsum(engine), []
        for equation, sizes in cells.items():
            terms = equation.split("->")[0].split(",")
            extents = dict(zip(dict.fromkeys("".join(terms)), sizes, strict=True))
            calls.append((equation, *(rng.random([extents[x] for x in term]) for term in terms)))
        return lambda: [np.log(einsum(*call).flat[-1]) for call in calls]

    return Workload(prepare, ("numpy-optimize", "numpy"), 1e-9)


def random_gate(rng: np.random.Generator) -> Any:
    """A unitary on two qubits."""
    unitary, _ = np.linalg.qr(rng.normal(size=(4, 4)) + 1j * rng.normal(size=(4, 4)))
    return unitary.reshape(2, 2, 2, 2)


def state_vector(qubits: int, gates: int) -> Workload:
    """Gates on a full quantum state. Nearly every equation is new."""

    def prepare(engine: str) -> Run:
        rng, einsum = np.random.default_rng(0), get_einsum(engine)
        wires, steps = string.ascii_lowercase[:qubits], []
        for _ in range(gates):
            p, q = rng.choice(list(wires), 2, replace=False)
            after = wires.replace(p, "P").replace(q, "Q")
            steps.append((f"{wires},PQ{p}{q}->{after}", random_gate(rng)))
        start = rng.random((2,) * qubits) + 0j

        def run() -> Any:
            state = start
            for equation, gate in steps:
                state = einsum(equation, state, gate)
            return state.flat[:8]

        return run

    return Workload(prepare, ("numpy-optimize",), 1e-9)


CELLS: dict[str, tuple[int, ...]] = {
    "ij,jk->ik": (500, 400, 300),
    "ni,nj->ij": (20000, 30, 30),
    "ij,ij->i": (100000, 20),
    "ni,ij,nj->n": (10000, 16, 16),
    "nij,nj->ni": (100000, 3, 3),
    "nij,njk->nik": (50000, 4, 4, 4),
    "tyx,y->t": (365, 90, 90),
    "tyx,tm->myx": (365, 60, 90, 12),
    "hwc,dc->hwd": (720, 1280, 3, 3),
    "nii->n": (10000, 10),
    "i,j->ij": (1000, 1000),
    "ijk->kj": (100, 120, 140),
    "bqd,bkd->bqk": (16, 128, 64, 128),
    "pqrs,rs->pq": (40, 40, 40, 40),
    "prqs,rs->pq": (40, 40, 40, 40),
    "ir,jr,kr->ijk": (80, 10, 90, 100),
    "ijk,jr,kr->ir": (80, 90, 100, 10),
    "nk,ni,nj->kij": (10000, 5, 8, 8),
    "ia,kab,jb->kij": (12, 12, 500, 12, 12),
    "ij,ji->": (1000, 1000),
}

PROGRAMS = {
    "rccsd": coupled_cluster("cc-pvtz", triples=False),
    "ccsdt": coupled_cluster("cc-pvdz", triples=True),
    "dmrg": dmrg(20, 128),
    "cp_order_3": cp_decomposition((200, 220, 240), 32),
    "notebook": notebook(CELLS),
    "state_vector": state_vector(15, 200),
}
