"""Simulates a box of water with OpenMM, and checks the forces against its Reference platform, which runs on the CPU.

twinwarp run python3 with_openmm.py CUDA|OpenCL [single|mixed|double]
"""

import math
import sys

import openmm
from openmm import app, unit

STEPS = 10
TOLERANCE = {"single": 1e-4, "mixed": 1e-4, "double": 1e-5}

api = sys.argv[1]
precision = sys.argv[2] if len(sys.argv) > 2 else "single"

force_field = app.ForceField("tip3p.xml")
water = app.Modeller(app.Topology(), [])
water.addSolvent(force_field, boxSize=openmm.Vec3(1.9, 1.9, 1.9) * unit.nanometer)
system = force_field.createSystem(water.topology, app.PME, 0.9 * unit.nanometer, app.HBonds)
# Left alone, each platform would choose its own grid for the long-range forces.
[nonbonded] = [force for force in system.getForces() if isinstance(force, openmm.NonbondedForce)]
nonbonded.setPMEParameters(2.92 / unit.nanometer, 18, 18, 18)


def simulate(platform: str, **properties: str) -> list[float]:
    """Gives the forces after a few steps."""
    integrator = openmm.VerletIntegrator(2 * unit.femtoseconds)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName(platform), properties)
    context.setPositions(water.positions)
    integrator.step(STEPS)
    forces = context.getState(getForces=True).getForces().value_in_unit_system(unit.md_unit_system)
    return [component for force in forces for component in force]


found, expected = simulate(api, Precision=precision), simulate("Reference")
error = math.dist(found, expected) / math.hypot(*expected)
print(f"{system.getNumParticles()} atoms, {STEPS} steps: the forces differ from the CPU's by {error:.0e}")
sys.exit(error > TOLERANCE[precision])
