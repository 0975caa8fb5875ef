import core.models.fields
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('core', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Germplasm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('stage', core.models.fields.NameField(blank=True, db_default='', default='', help_text='Such as F4, stage 2 or released.', max_length=255)),
                ('attributes', models.JSONField(blank=True, db_default={}, default=dict)),
                ('passport', models.JSONField(blank=True, db_default={}, default=dict)),
                ('pedigree', models.TextField(blank=True, db_default='', default='', verbose_name='pedigree as written')),
                ('intermediate', models.BooleanField(db_default=False, default=False, help_text="A cross that is known only as a step in another line's pedigree.")),
                ('merged_into', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='merged_lines', to='breeding.germplasm')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='germplasm', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'verbose_name': 'line',
                'verbose_name_plural': 'germplasm',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='GermplasmList',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='germplasm_lists', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'verbose_name': 'list',
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='ListEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField(help_text='Entries are in this order. The numbers may have gaps.')),
                ('germplasm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='list_entries', to='breeding.germplasm', verbose_name='line')),
                ('list', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='breeding.germplasmlist')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'verbose_name_plural': 'list entries',
                'ordering': ['position', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Location',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('latitude', models.FloatField(blank=True, help_text='In decimal degrees; south is negative.', null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(90)])),
                ('longitude', models.FloatField(blank=True, help_text='In decimal degrees; west is negative.', null=True, validators=[django.core.validators.MinValueValidator(-180), django.core.validators.MaxValueValidator(180)])),
                ('elevation', models.FloatField(blank=True, help_text='In metres.', null=True, validators=[django.core.validators.MinValueValidator(-450), django.core.validators.MaxValueValidator(8850)])),
                ('station', core.models.fields.NameField(blank=True, default='', help_text='A weather file from this station goes to this location.', max_length=255)),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='locations', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Merge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('steps', models.JSONField(help_text='Each change that the merge made, in order, with what stood before.')),
                ('notes', models.JSONField(default=list)),
                ('reason', models.TextField(blank=True)),
                ('actor', models.TextField(blank=True, verbose_name='merged by')),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='merged')),
                ('duplicate', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='merge', to='breeding.germplasm')),
                ('kept', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='breeding.germplasm', verbose_name='merged into')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='merges', to='core.programme')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Parentage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cross_type', models.CharField(blank=True, choices=[('biparental', 'Biparental'), ('self', 'Selfed'), ('backcross', 'Backcross'), ('open', 'Open-pollinated'), ('sib', 'Sib cross'), ('polycross', 'Polycross'), ('reselected', 'Reselected'), ('doubled_haploid', 'Doubled Haploid'), ('dihaploid_induction', 'Dihaploid')], help_text='Biparental and selfed follow from the parents.', max_length=20)),
                ('female', models.ForeignKey(blank=True, limit_choices_to=models.Q(('merged_into', None)), null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='breeding.germplasm')),
                ('germplasm', models.OneToOneField(limit_choices_to=models.Q(('merged_into', None)), on_delete=django.db.models.deletion.CASCADE, related_name='parentage', to='breeding.germplasm', verbose_name='line')),
                ('male', models.ForeignKey(blank=True, limit_choices_to=models.Q(('merged_into', None)), null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='breeding.germplasm')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'verbose_name': 'pedigree link',
                'ordering': ['germplasm__name'],
            },
        ),
        migrations.CreateModel(
            name='Plot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(blank=True, db_default='', default='', help_text='How Field Book and Breedbase files know the plot.', max_length=255, verbose_name='plot id')),
                ('number', core.models.fields.NameField(blank=True, max_length=255)),
                ('rep', core.models.fields.NameField(blank=True, max_length=255, verbose_name='replicate')),
                ('block', core.models.fields.NameField(blank=True, max_length=255)),
                ('row', models.IntegerField(blank=True, null=True)),
                ('column', models.IntegerField(blank=True, null=True)),
                ('entry_type', models.CharField(choices=[('test', 'Test'), ('check', 'Check'), ('filler', 'Filler')], default='test', max_length=10)),
                ('treatment', core.models.fields.NameField(blank=True, max_length=255)),
                ('discarded', models.BooleanField(default=False, help_text='A discarded plot is kept, but not analysed.')),
                ('germplasm', models.ForeignKey(limit_choices_to={'merged_into': None}, on_delete=django.db.models.deletion.PROTECT, related_name='plots', to='breeding.germplasm', verbose_name='line')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Synonym',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('germplasm', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='synonyms', to='breeding.germplasm', verbose_name='line')),
                ('programme', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Trait',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('description', models.TextField(blank=True)),
                ('kind', models.CharField(choices=[('numeric', 'Numeric'), ('ordinal', 'Ordinal'), ('categorical', 'Categorical'), ('date', 'Date'), ('text', 'Text')], default='numeric', max_length=12)),
                ('unit', core.models.fields.NameField(blank=True, max_length=255)),
                ('categories', models.TextField(blank=True, help_text='Such as: 1=resistant | 2=sensitive, or red | blue.')),
                ('ontology_id', core.models.fields.NameField(blank=True, max_length=255, verbose_name='ontology id')),
                ('formula', models.TextField(blank=True)),
                ('minimum', models.FloatField(blank=True, help_text='Lower values are refused.', null=True)),
                ('maximum', models.FloatField(blank=True, help_text='Higher values are refused.', null=True)),
                ('direction', models.CharField(choices=[('higher', 'Higher is better'), ('lower', 'Lower is better')], default='higher', max_length=10)),
                ('collapse', models.CharField(choices=[('mean', 'Mean'), ('median', 'Median'), ('min', 'Minimum'), ('max', 'Maximum'), ('sum', 'Sum'), ('last', 'Latest')], default='mean', help_text='How several subsamples or dates of one plot become one value.', max_length=10)),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='traits', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Observation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('value', models.FloatField(blank=True, help_text="Empty where the trait's values are words.", null=True)),
                ('text', models.TextField(blank=True, db_default='', default='')),
                ('subsample', models.PositiveIntegerField(default=1)),
                ('observed_on', models.DateField(blank=True, null=True)),
                ('excluded_because', models.TextField(blank=True, db_default='', default='', help_text='With a reason here, the value is kept but not analysed.')),
                ('confirmed', models.BooleanField(db_default=False, default=False, help_text='Reviewed as a possible outlier, and found to be right.')),
                ('retracted_by', models.ForeignKey(db_index=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='replaced by')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
                ('plot', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='observations', to='breeding.plot')),
                ('trait', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='observations', to='breeding.trait')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('label', core.models.fields.NameField(blank=True, editable=False, help_text='With location and year, this is how a later file finds the trial, even after it is renamed.', max_length=255, verbose_name='name in files')),
                ('year', models.PositiveSmallIntegerField(blank=True, null=True)),
                ('kind', models.CharField(choices=[('field', 'Field'), ('glasshouse', 'Glasshouse'), ('laboratory', 'Laboratory')], default='field', max_length=12)),
                ('design', core.models.fields.NameField(blank=True, help_text='Such as RCBD or alpha.', max_length=255)),
                ('planted_on', models.DateField(blank=True, null=True)),
                ('harvested_on', models.DateField(blank=True, null=True)),
                ('latitude', models.FloatField(blank=True, help_text="Where the field lay, if not at the location's coordinates.", null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(90)])),
                ('longitude', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-180), django.core.validators.MaxValueValidator(180)])),
                ('status', models.CharField(choices=[('draft', 'Draft'), ('approved', 'Approved'), ('excluded', 'Excluded')], default='draft', help_text='Only approved trials are analysed.', max_length=10)),
                ('notes', models.TextField(blank=True)),
                ('location', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='trials', to='breeding.location')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='trials', to='core.programme')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='plot',
            name='trial',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='plots', to='breeding.trial'),
        ),
        migrations.CreateModel(
            name='WeatherDay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('date', models.DateField()),
                ('temperature_min', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(60)], verbose_name='minimum temperature (°C)')),
                ('temperature_max', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(60)], verbose_name='maximum temperature (°C)')),
                ('temperature_mean', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(-90), django.core.validators.MaxValueValidator(60)], verbose_name='mean temperature (°C)')),
                ('rain', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1830)], verbose_name='rain (mm)')),
                ('radiation', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(50)], verbose_name='radiation (MJ/m2)')),
                ('evaporation', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(60)], verbose_name='pan evaporation (mm)')),
                ('vapour_pressure', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(80)], verbose_name='vapour pressure (hPa)')),
                ('humidity', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='relative humidity (%)')),
                ('wind_speed', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(60)], verbose_name='wind speed (m/s)')),
                ('day_length', models.FloatField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(24)], verbose_name='day length (h)')),
                ('extras', models.JSONField(default=dict, editable=False)),
                ('codes', models.JSONField(default=dict, editable=False, verbose_name='source codes')),
                ('flagged', models.JSONField(default=dict, editable=False)),
                ('other_origins', models.JSONField(default=dict, editable=False)),
                ('origin', models.TextField(default='', editable=False)),
                ('extracted_on', models.DateField(editable=False, null=True)),
                ('location', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='weather', to='breeding.location')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import', verbose_name='loaded from')),
            ],
            options={
                'verbose_name': 'day of weather',
                'verbose_name_plural': 'days of weather',
                'ordering': ['location_id', 'date'],
            },
        ),
        migrations.AddConstraint(
            model_name='germplasm',
            constraint=models.UniqueConstraint(fields=('programme', 'name'), name='germplasm_name_unique'),
        ),
        migrations.AddConstraint(
            model_name='germplasm',
            constraint=models.CheckConstraint(condition=models.Q(('name', ''), _negated=True), name='germplasm_named'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasm',
            trigger=pgtrigger.compiler.Trigger(name='new_names_are_free', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n            PERFORM pg_advisory_xact_lock(hashtext('names of lines'), programme_id::integer)\n            FROM (SELECT DISTINCT programme_id FROM added) AS programmes;\n            IF (SELECT count(*) FROM added JOIN breeding_synonym USING (programme_id, name)) > 0 THEN\n                RAISE unique_violation USING MESSAGE = 'a name cannot be both that of a line and a synonym';\n            END IF;\n            RETURN NULL;\n        ", hash='e96e82c169b7cc93bb8d4eb816fbcedaf2e45cc3', level='STATEMENT', operation='INSERT', pgid='pgtrigger_new_names_are_free_ccfb1', referencing='REFERENCING NEW TABLE AS added ', table='breeding_germplasm', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasm',
            trigger=pgtrigger.compiler.Trigger(name='changed_name_is_free', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD.name <> NEW.name)', func="\n            PERFORM pg_advisory_xact_lock(hashtext('names of lines'), programme_id::integer)\n            FROM (SELECT DISTINCT programme_id FROM (SELECT NEW.programme_id, NEW.name) AS renamed) AS programmes;\n            IF (SELECT count(*) FROM (SELECT NEW.programme_id, NEW.name) AS renamed JOIN breeding_synonym USING (programme_id, name)) > 0 THEN\n                RAISE unique_violation USING MESSAGE = 'a name cannot be both that of a line and a synonym';\n            END IF;\n            RETURN NULL;\n        ", hash='0837ef563024b0be80d02bd56f5f334180a42a63', operation='UPDATE', pgid='pgtrigger_changed_name_is_free_31c81', table='breeding_germplasm', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasm',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.germplasm', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='6f35c3888442646df8d99d11e13388565093874d', operation='INSERT', pgid='pgtrigger_log_insert_940b9', table='breeding_germplasm', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasm',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.germplasm', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='33c252360b6c4544beff0eef5674c349f5061ae7', operation='UPDATE', pgid='pgtrigger_log_update_8b0cb', table='breeding_germplasm', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasm',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.germplasm', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='fce6973ed7d7bcedf275214e148ef320ad66ed72', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_a3a30', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_germplasm', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='germplasmlist',
            constraint=models.UniqueConstraint(fields=('programme', 'name'), name='germplasm_list_name_unique'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasmlist',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.germplasmlist', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='6d9467fdd25722fa334bec8481dc8841ebcc7535', operation='INSERT', pgid='pgtrigger_log_insert_28fff', table='breeding_germplasmlist', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasmlist',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.germplasmlist', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='e2c943587e46ebc5894df761b19efe23cb33b624', operation='UPDATE', pgid='pgtrigger_log_update_561ce', table='breeding_germplasmlist', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='germplasmlist',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.germplasmlist', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='091d0feddedb15634c195092ccc10f4ac179c42b', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_bdd6c', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_germplasmlist', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='listentry',
            constraint=models.UniqueConstraint(fields=('list', 'germplasm'), name='list_entry_unique'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='listentry',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasmlist WHERE id = NEW.list_id), 'breeding.listentry', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='fc00ce4c6572bf6726867cd2246c3fac913f2d48', operation='INSERT', pgid='pgtrigger_log_insert_79d0d', table='breeding_listentry', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='listentry',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasmlist WHERE id = NEW.list_id), 'breeding.listentry', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='40f41eb4f229e73e5883f5b62ccadd1e1f4201ce', operation='UPDATE', pgid='pgtrigger_log_update_32ceb', table='breeding_listentry', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='listentry',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasmlist WHERE id = gone.list_id), 'breeding.listentry', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='32c67a639a15c1e3b69dd28456e6bc4b41faa14b', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_93911', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_listentry', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='location',
            constraint=models.UniqueConstraint(fields=('programme', 'name'), name='location_name_unique'),
        ),
        migrations.AddConstraint(
            model_name='location',
            constraint=models.CheckConstraint(condition=models.Q(('latitude__gte', -90), ('latitude__lte', 90)), name='location_latitude_possible'),
        ),
        migrations.AddConstraint(
            model_name='location',
            constraint=models.CheckConstraint(condition=models.Q(('longitude__gte', -180), ('longitude__lte', 180)), name='location_longitude_possible'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='location',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.location', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='6fc01b99095cbee344b979cc93ff180e65788c45', operation='INSERT', pgid='pgtrigger_log_insert_404ff', table='breeding_location', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='location',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.location', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='61c48caacf702910731afb20c438114c4c47e462', operation='UPDATE', pgid='pgtrigger_log_update_2994d', table='breeding_location', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='location',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.location', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='fc33a39bec23c4a5fbe7a1c001789f713420b9fe', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_6c920', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_location', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='merge',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.merge', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='e1f44db29a3dc720bfd674cfcf9bce40f85e11ae', operation='INSERT', pgid='pgtrigger_log_insert_5128a', table='breeding_merge', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='merge',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.merge', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='c284749d0a4da7c8c7f3dafde3df4b2887f6efee', operation='UPDATE', pgid='pgtrigger_log_update_6ab32', table='breeding_merge', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='merge',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.merge', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='c40ec711239059fd554b18396d8aa4961cf1e108', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_d779b', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_merge', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='parentage',
            constraint=models.CheckConstraint(condition=models.Q(models.Q(('female', models.F('germplasm')), _negated=True), models.Q(('male', models.F('germplasm')), _negated=True)), name='not_own_parent', violation_error_message='A line cannot be its own parent.'),
        ),
        migrations.AddConstraint(
            model_name='parentage',
            constraint=models.CheckConstraint(condition=models.Q(('cross_type__in', ['', 'biparental', 'self', 'backcross', 'open', 'sib', 'polycross', 'reselected', 'doubled_haploid', 'dihaploid_induction'])), name='cross_type_valid'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='parentage',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasm WHERE id = NEW.germplasm_id), 'breeding.parentage', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='60c0f9ed91668fa21b526233a77bbdc31166f44c', operation='INSERT', pgid='pgtrigger_log_insert_93790', table='breeding_parentage', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='parentage',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasm WHERE id = NEW.germplasm_id), 'breeding.parentage', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='0be86ded32117b3e8b55bcd0e2e59d397f568333', operation='UPDATE', pgid='pgtrigger_log_update_5cf87', table='breeding_parentage', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='parentage',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_germplasm WHERE id = gone.germplasm_id), 'breeding.parentage', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='200ebc10778462f8e93b37b0eb0d76b745965ec8', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_c229f', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_parentage', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='synonym',
            constraint=models.UniqueConstraint(fields=('programme', 'name'), name='synonym_name_unique'),
        ),
        migrations.AddConstraint(
            model_name='synonym',
            constraint=models.CheckConstraint(condition=models.Q(('name', ''), _negated=True), name='synonym_named'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='synonym',
            trigger=pgtrigger.compiler.Trigger(name='new_names_are_free', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n            PERFORM pg_advisory_xact_lock(hashtext('names of lines'), programme_id::integer)\n            FROM (SELECT DISTINCT programme_id FROM added) AS programmes;\n            IF (SELECT count(*) FROM added JOIN breeding_germplasm USING (programme_id, name)) > 0 THEN\n                RAISE unique_violation USING MESSAGE = 'a name cannot be both that of a line and a synonym';\n            END IF;\n            RETURN NULL;\n        ", hash='704a47d7d0336461e86815355ec94153381fd7e9', level='STATEMENT', operation='INSERT', pgid='pgtrigger_new_names_are_free_4bdf4', referencing='REFERENCING NEW TABLE AS added ', table='breeding_synonym', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='synonym',
            trigger=pgtrigger.compiler.Trigger(name='changed_name_is_free', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (OLD.name <> NEW.name)', func="\n            PERFORM pg_advisory_xact_lock(hashtext('names of lines'), programme_id::integer)\n            FROM (SELECT DISTINCT programme_id FROM (SELECT NEW.programme_id, NEW.name) AS renamed) AS programmes;\n            IF (SELECT count(*) FROM (SELECT NEW.programme_id, NEW.name) AS renamed JOIN breeding_germplasm USING (programme_id, name)) > 0 THEN\n                RAISE unique_violation USING MESSAGE = 'a name cannot be both that of a line and a synonym';\n            END IF;\n            RETURN NULL;\n        ", hash='2043e42ce4717fdcbe0eea4cc1cf87b1909a2643', operation='UPDATE', pgid='pgtrigger_changed_name_is_free_7ab75', table='breeding_synonym', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='synonym',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.synonym', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='1ff401533e0c84ac98e9e5065e5d6dec91c9d41c', operation='INSERT', pgid='pgtrigger_log_insert_d3be9', table='breeding_synonym', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='synonym',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.synonym', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='f6929349168512f188b6ecc5e3580201f4bd2084', operation='UPDATE', pgid='pgtrigger_log_update_a960e', table='breeding_synonym', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='synonym',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.synonym', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='4c06dbbd8c1f96de5d23187388f0d4b68f8e9f23', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_66fde', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_synonym', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='trait',
            constraint=models.UniqueConstraint(models.F('programme'), django.db.models.functions.text.Lower('name'), name='trait_name_unique', violation_error_message='That name is taken.'),
        ),
        migrations.AddConstraint(
            model_name='trait',
            constraint=models.CheckConstraint(condition=models.Q(('minimum__lte', models.F('maximum'))), name='trait_range_ordered', violation_error_message='The minimum is above the maximum.'),
        ),
        migrations.AddConstraint(
            model_name='trait',
            constraint=models.CheckConstraint(condition=models.Q(('kind__in', ['numeric', 'ordinal', 'categorical', 'date', 'text'])), name='breeding_trait_kind_valid'),
        ),
        migrations.AddConstraint(
            model_name='trait',
            constraint=models.CheckConstraint(condition=models.Q(('direction__in', ['higher', 'lower'])), name='breeding_trait_direction_valid'),
        ),
        migrations.AddConstraint(
            model_name='trait',
            constraint=models.CheckConstraint(condition=models.Q(('collapse__in', ['mean', 'median', 'min', 'max', 'sum', 'last'])), name='breeding_trait_collapse_valid'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trait',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.trait', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='28255b5791ad03911c9c7d8bd8dff40bec518eee', operation='INSERT', pgid='pgtrigger_log_insert_22b00', table='breeding_trait', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trait',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.trait', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='f1f6470f353e67fdfdd64ef19355878ffe41a15c', operation='UPDATE', pgid='pgtrigger_log_update_54049', table='breeding_trait', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trait',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.trait', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='b80ab39578b89d7386389438f5b0dcdf90027980', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_0aa44', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_trait', when='AFTER')),
        ),
        migrations.AddIndex(
            model_name='observation',
            index=models.Index(condition=models.Q(models.Q(('excluded_because', ''), _negated=True), ('confirmed', True), _connector='OR'), fields=['id'], name='observation_reviewed'),
        ),
        migrations.AddConstraint(
            model_name='observation',
            constraint=models.UniqueConstraint(condition=models.Q(('retracted_by', None)), fields=('plot', 'trait', 'subsample', 'observed_on'), name='observation_unique', nulls_distinct=False),
        ),
        migrations.AddConstraint(
            model_name='observation',
            constraint=models.CheckConstraint(condition=models.Q(('value__isnull', True), ('text', ''), _connector='XOR'), name='observation_number_or_text', violation_error_message='An observation needs a value.'),
        ),
        migrations.AddConstraint(
            model_name='observation',
            constraint=models.CheckConstraint(condition=models.Q(('value__gt', float("-inf")), ('value__lt', float("inf"))), name='observation_finite'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='observation',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trait WHERE id = NEW.trait_id), 'breeding.observation', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='5471c00a2c63628b0c233f2d0082bf382d877266', operation='INSERT', pgid='pgtrigger_log_insert_36bf7', table='breeding_observation', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='observation',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trait WHERE id = NEW.trait_id), 'breeding.observation', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='ccfedf330bf2120898c01022c47f7ac21af998d8', operation='UPDATE', pgid='pgtrigger_log_update_df4b9', table='breeding_observation', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='observation',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trait WHERE id = gone.trait_id), 'breeding.observation', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='50ed27489880a5b4a1b61674c90cbe92747e9ca3', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_25906', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_observation', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('programme', 'name'), name='trial_name_unique'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.CheckConstraint(condition=models.Q(('status__in', ['draft', 'approved', 'excluded'])), name='breeding_trial_status_valid'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.CheckConstraint(condition=models.Q(('kind__in', ['field', 'glasshouse', 'laboratory'])), name='breeding_trial_kind_valid'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trial',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.trial', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='d17a8804ad70e90035e78daa6ee76c15851a6756', operation='INSERT', pgid='pgtrigger_log_insert_62c83', table='breeding_trial', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trial',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'breeding.trial', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='63b14da249ddb85c2633deb8651291c499e39046', operation='UPDATE', pgid='pgtrigger_log_update_b5a46', table='breeding_trial', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='trial',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'breeding.trial', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='83568184dc85dc944690594a4f652fbce18ac060', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_4eb5e', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_trial', when='AFTER')),
        ),
        migrations.AddIndex(
            model_name='plot',
            index=models.Index(condition=models.Q(('name', ''), _negated=True), fields=['name'], name='plot_by_name'),
        ),
        migrations.AddConstraint(
            model_name='plot',
            constraint=models.CheckConstraint(condition=models.Q(('entry_type__in', ['test', 'check', 'filler'])), name='breeding_plot_entry_type_valid'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='plot',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trial WHERE id = NEW.trial_id), 'breeding.plot', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='c31769ef19281ad057cc6d7291b50a207c5772d2', operation='INSERT', pgid='pgtrigger_log_insert_a8def', table='breeding_plot', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='plot',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trial WHERE id = NEW.trial_id), 'breeding.plot', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='2d7e442a99af485e1c6151e578775ac97db93807', operation='UPDATE', pgid='pgtrigger_log_update_42aa4', table='breeding_plot', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='plot',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_trial WHERE id = gone.trial_id), 'breeding.plot', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='a2b39a96edf201776e6083b868a464e26f32866a', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_7b5c1', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_plot', when='AFTER')),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.UniqueConstraint(fields=('location', 'date'), name='weather_day_unique'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('temperature_min__lte', models.F('temperature_max'))), name='weather_minimum_below_maximum', violation_error_message='The minimum temperature is above the maximum.'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('temperature_min__gte', -90), ('temperature_min__lte', 60)), name='weatherday_temperature_min_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('temperature_max__gte', -90), ('temperature_max__lte', 60)), name='weatherday_temperature_max_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('temperature_mean__gte', -90), ('temperature_mean__lte', 60)), name='weatherday_temperature_mean_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('rain__gte', 0), ('rain__lte', 1830)), name='weatherday_rain_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('radiation__gte', 0), ('radiation__lte', 50)), name='weatherday_radiation_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('evaporation__gte', 0), ('evaporation__lte', 60)), name='weatherday_evaporation_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('vapour_pressure__gte', 0), ('vapour_pressure__lte', 80)), name='weatherday_vapour_pressure_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('humidity__gte', 0), ('humidity__lte', 100)), name='weatherday_humidity_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('wind_speed__gte', 0), ('wind_speed__lte', 60)), name='weatherday_wind_speed_possible'),
        ),
        migrations.AddConstraint(
            model_name='weatherday',
            constraint=models.CheckConstraint(condition=models.Q(('day_length__gte', 0), ('day_length__lte', 24)), name='weatherday_day_length_possible'),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='weatherday',
            trigger=pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(condition='WHEN (NEW.source_id IS NULL)', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_location WHERE id = NEW.location_id), 'breeding.weatherday', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='3724f42d30d22b16aea442e908e81c06f726e139', operation='INSERT', pgid='pgtrigger_log_insert_9a5f0', table='breeding_weatherday', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='weatherday',
            trigger=pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_location WHERE id = NEW.location_id), 'breeding.weatherday', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='589d83c3b29967c59a372b7a92c73a010e143513', operation='UPDATE', pgid='pgtrigger_log_update_aa536', table='breeding_weatherday', when='AFTER')),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name='weatherday',
            trigger=pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM breeding_location WHERE id = gone.location_id), 'breeding.weatherday', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='d739fd62572ce2582f7dca54aa6cf66a326dd1ab', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_7a2b3', referencing='REFERENCING OLD TABLE AS deleted ', table='breeding_weatherday', when='AFTER')),
        ),
    ]
