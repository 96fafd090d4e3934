//! Starts runs, and shows what they bring back.

use gedae_document::Diagnostic;

use super::Workspace;
use super::dock::Tab;
use crate::diagram::Jack;
use crate::run::{Ending, Errand};

impl Workspace {
    pub(super) fn probe(&mut self, jack: Jack) -> Result<(), Diagnostic> {
        let name = self.findings.carrier(&self.session.scope(), self.diagram.output_pin(jack));
        let is_new = self.probes.select(name, self.meaning);
        self.open_tab(Tab::Data);
        let ends_by_itself = self.findings.plan.as_ref().is_some_and(|plan| !plan.is_open_ended);
        if is_new && ends_by_itself && self.runner.can_look() {
            self.start(Errand::Look)?;
        }
        Ok(())
    }

    pub(super) fn start(&mut self, errand: Errand) -> Result<(), Diagnostic> {
        if self.check.is_none() && self.findings.diagnostics.has_errors() {
            // A missing file may have been put there since, so the next try starts from fresh findings.
            self.recheck();
            self.open_tab(Tab::Problems);
            return Ok(());
        }
        self.look_at_files();
        let taps = if errand == Errand::Tune {
            Vec::new()
        } else {
            self.probes.arm(self.meaning, |name| self.findings.info(name).is_some() || self.check.is_some())
        };
        self.runner.start(&self.context, self.subject()?, errand, taps, self.meaning);
        self.marks = None;
        Ok(())
    }

    pub(super) fn conclude(&mut self, ending: Ending) {
        self.marks = None;
        match ending {
            Ending::Failed => self.open_tab(Tab::Problems),
            Ending::Ran(pictures) => {
                let is_first_picture = !pictures.is_empty() && !self.dock.is_open();
                let meaning = self.runner.latest().map_or(self.meaning, |run| run.meaning);
                self.probes.set_pictures(pictures, meaning);
                if is_first_picture {
                    self.open_tab(Tab::Data);
                }
            }
            Ending::Tuned => self.open_tab(Tab::Tables),
            Ending::Quiet => {}
        }
    }
}
