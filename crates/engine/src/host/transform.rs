//! A transform's step: its tables, and its ends in system memory where its passes can reach them.

use std::sync::Arc;

use gedae_kernels::Core;
use gedae_kernels::fft::{self, Factors, Fft, Target};

use super::Constants;
use super::mover::Mover;
use crate::schedule::Transform;

pub(super) struct TransformKernel {
    fft: Arc<Fft>,
    window: Option<Factors>,
    kind: fft::Kind<Factors>,
    scale: Option<f32>,
    leg_length: usize,
    /// Empty unless it puts.
    put_order: Vec<u32>,
}

impl TransformKernel {
    pub fn new(transform: &Transform, fft: Arc<Fft>, constants: &Constants) -> Self {
        let layout = &transform.layout;
        let mut scale = transform.kind.ends_inverse().then(|| (1.0 / layout.length() as f64) as f32);
        // A power of two rounds nothing, so it may as well be in the table.
        let folded =
            scale.take_if(|_| transform.spectrum().is_some() && layout.length().is_power_of_two()).unwrap_or(1.0);
        let window = transform.window.map(|node| fft.window(|point| constants.part(node, point, false) as f32));
        let factor = |node, bin| [false, true].map(|imaginary| constants.part(node, bin, imaginary) as f32 * folded);
        let kind = transform.kind.map(|node| fft.spectrum(|bin| factor(*node, bin)));
        let put_order = transform.put.as_ref().map_or_else(Vec::new, |place| {
            layout.target_order(&transform.put_order(place).expect("only such a put is fused"))
        });
        Self { fft, window, kind, scale, leg_length: layout.leg_length().unwrap_or(1), put_order }
    }

    #[inline]
    pub fn fire(&self, core: &mut Core, transform: &Transform, mover: &mut Mover) {
        let mut room = None;
        let legs = mover.find_legs(core, &mut room, transform, self.leg_length);
        let outlet = transform.put.as_ref().and_then(|place| mover.outlet(place));
        let target = outlet.map(|outlet| Target { outlet, order: &self.put_order });
        let kind = self.kind.map(|spectrum| spectrum);
        let work =
            fft::Work { kind, window: self.window.as_ref(), scale: self.scale, first_needed: transform.first_needed };
        self.fft.run(core, mover.firer.bound.bases[transform.local.0], legs.as_ref(), target.as_ref(), &work);
        if let (Some(place), None) = (&transform.put, target) {
            mover.put(core, place, 0);
        }
    }
}
