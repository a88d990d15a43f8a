//! The blobs of `dense_resource`, and the resources of other tools.

use terrace_ir::{Name, Resource, ResourceValue, Result};

use super::{Cursor, File};
use crate::format::resource;

impl<'a> File<'a> {
    pub(super) fn read_resources(&mut self, mut sizes: Cursor<'a>, mut data: Cursor<'a>) -> Result {
        for _ in 0..sizes.count()? {
            let group = self.string(&mut sizes)?;
            self.read_group(Some(group), &mut sizes, &mut data)?;
        }
        while !sizes.is_empty() {
            let dialect = *sizes.item(&self.dialects)?;
            sizes.require(dialect == b"builtin", "a dialect other than 'builtin' has resources")?;
            self.read_group(None, &mut sizes, &mut data)?;
        }
        Ok(())
    }

    fn read_group(&mut self, group: Option<Name>, sizes: &mut Cursor<'a>, data: &mut Cursor<'a>) -> Result {
        for _ in 0..sizes.count()? {
            let (key, mut contents, kind) = (self.string(sizes)?, data.take(sizes.number()?)?, sizes.byte()?);
            if group.is_none() {
                self.resource_keys.push(key);
                // A blob may be declared and left out.
                if contents.is_empty() {
                    continue;
                }
            }
            let value = match kind {
                resource::BLOB => {
                    let (alignment, length) = (contents.number()?, contents.number()?);
                    contents.require(alignment <= u32::MAX.into(), "an alignment is too large")?;
                    contents.align(alignment)?;
                    let data = self.source.share(contents.take(length)?.range());
                    ResourceValue::Blob { alignment: alignment as u32, data }
                }
                resource::BOOL if group.is_some() => ResourceValue::Bool(contents.bool()?),
                resource::TEXT if group.is_some() => ResourceValue::Text(self.string(&mut contents)?),
                _ => return Err(sizes.error(format_args!("the resource '{key}' has the unknown kind {kind}"))),
            };
            contents.finish()?;
            self.context.resources().push(Resource { group, key, value });
        }
        Ok(())
    }
}
