use std::str::FromStr;

/// A scale of colours, from the lowest level to the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ColourMap {
    #[default]
    Grey,
    Viridis,
    Inferno,
    Magma,
    Turbo,
}

impl ColourMap {
    pub const ALL: [Self; 5] = [Self::Grey, Self::Viridis, Self::Inferno, Self::Magma, Self::Turbo];
    /// In the order of [`Self::ALL`].
    pub const NAMES: [&str; 5] = ["grey", "viridis", "inferno", "magma", "turbo"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// The sRGB colour of each shade that [`super::Range::shade`] gives.
    pub fn palette(self) -> [[u8; 3]; 256] {
        let gradient = match self {
            Self::Grey => return std::array::from_fn(|shade| [shade as u8; 3]),
            Self::Viridis => colorous::VIRIDIS,
            Self::Inferno => colorous::INFERNO,
            Self::Magma => colorous::MAGMA,
            Self::Turbo => colorous::TURBO,
        };
        std::array::from_fn(|shade| gradient.eval_rational(shade, 256).into_array())
    }
}

impl FromStr for ColourMap {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let wanted = if name == "gray" { "grey" } else { name };
        let found = Self::ALL.into_iter().find(|map| map.name() == wanted);
        found.ok_or_else(|| format!("there is no colour map {name:?}; use {}", Self::NAMES.join(", ")))
    }
}
