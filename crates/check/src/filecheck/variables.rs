//! The values of variables as matching goes on.

use foldhash::HashMap;
use num_bigint::BigInt;

use super::numeric::variable_name;
use super::pattern::Reader;

#[derive(Clone, Default)]
pub(super) struct Variables {
    pub strings: HashMap<String, Vec<u8>>,
    pub numbers: HashMap<String, BigInt>,
}

impl Variables {
    /// Those given with `-D`.
    pub fn from_definitions(definitions: &[String], reader: &mut Reader<'_>) -> Result<Variables, String> {
        let mut variables = Variables::default();
        for definition in definitions {
            variables.define(definition, reader).map_err(|message| format!("error: in -D{definition}: {message}\n"))?;
        }
        Ok(variables)
    }

    fn define(&mut self, definition: &str, reader: &mut Reader<'_>) -> Result<(), String> {
        let (name, value) = definition.split_once('=').ok_or("missing equal sign")?;
        if let Some(name) = name.strip_prefix('#') {
            let block = reader.numeric_block(format!("{name}:{value}").as_bytes(), None)?;
            let value = block.expression.ok_or("missing value")?.evaluate(&self.numbers)?;
            self.numbers.extend(block.defines.map(|name| (name, value)));
            return Ok(());
        }
        if variable_name(&mut name.as_bytes())? != name || name.starts_with('@') {
            return Err("invalid name in string variable definition".into());
        }
        reader.declare_string(name)?;
        self.strings.entry(name.to_owned()).or_insert_with(|| value.into());
        Ok(())
    }

    /// Forgets all whose names do not start with `$`.
    pub fn clear_locals(&mut self) {
        self.strings.retain(|name, _| name.starts_with('$'));
        self.numbers.retain(|name, _| name.starts_with('$'));
    }
}
