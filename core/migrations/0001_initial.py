import core.models.fields
import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
import pgtrigger.compiler
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
    ]

    operations = [
        migrations.CreateModel(
            name='User',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('password', models.CharField(max_length=128, verbose_name='password')),
                ('last_login', models.DateTimeField(blank=True, null=True, verbose_name='last login')),
                ('is_superuser', models.BooleanField(default=False, help_text='Designates that this user has all permissions without explicitly assigning them.', verbose_name='superuser status')),
                ('username', models.CharField(error_messages={'unique': 'A user with that username already exists.'}, help_text='Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.', max_length=150, unique=True, validators=[django.contrib.auth.validators.UnicodeUsernameValidator()], verbose_name='username')),
                ('first_name', models.CharField(blank=True, max_length=150, verbose_name='first name')),
                ('last_name', models.CharField(blank=True, max_length=150, verbose_name='last name')),
                ('email', models.EmailField(blank=True, max_length=254, verbose_name='email address')),
                ('is_staff', models.BooleanField(default=False, help_text='Designates whether the user can log into this admin site.', verbose_name='staff status')),
                ('is_active', models.BooleanField(default=True, help_text='Designates whether this user should be treated as active. Unselect this instead of deleting accounts.', verbose_name='active')),
                ('date_joined', models.DateTimeField(default=django.utils.timezone.now, verbose_name='date joined')),
                ('groups', models.ManyToManyField(blank=True, help_text='The groups this user belongs to. A user will get all permissions granted to each of their groups.', related_name='user_set', related_query_name='user', to='auth.group', verbose_name='groups')),
                ('user_permissions', models.ManyToManyField(blank=True, help_text='Specific permissions for this user.', related_name='user_set', related_query_name='user', to='auth.permission', verbose_name='user permissions')),
            ],
            options={
                'verbose_name': 'user',
                'verbose_name_plural': 'users',
                'abstract': False,
            },
            managers=[
                ('objects', django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name='Programme',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(max_length=255)),
                ('is_demo', models.BooleanField(default=False, editable=False, verbose_name='simulated demo')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['name'],
                'constraints': [models.UniqueConstraint(django.db.models.functions.text.Lower('name'), name='programme_name_unique', violation_error_message='That name is taken.')],
                'triggers': [pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.id, 'core.programme', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='e5d3473a027b2ee3180a7671f8bd1d3c5ade9fd6', operation='INSERT', pgid='pgtrigger_log_insert_38edf', table='core_programme', when='AFTER')), pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.id, 'core.programme', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='a6f12b28fcd90f81a1e691ad9ee0843b75992961', operation='UPDATE', pgid='pgtrigger_log_update_9dad5', table='core_programme', when='AFTER')), pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.id, 'core.programme', gone.id, gone.name, 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='d5eff6a1e29511e72e2997fd3fe646eac5990f1f', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_69adf', referencing='REFERENCING OLD TABLE AS deleted ', table='core_programme', when='AFTER'))],
            },
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file_name', models.TextField()),
                ('size', models.BigIntegerField(help_text='In bytes.')),
                ('kind', models.CharField(max_length=40)),
                ('sha256', models.CharField(db_index=True, max_length=64, verbose_name='SHA-256')),
                ('options', models.JSONField(default=dict)),
                ('counts', models.JSONField(default=dict)),
                ('warnings', models.JSONField(default=list)),
                ('skipped', models.JSONField(default=list, help_text='Why each skipped row was skipped.')),
                ('actor', models.TextField(blank=True, verbose_name='loaded by')),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='loaded')),
                ('undone_at', models.DateTimeField(null=True, verbose_name='undone')),
                ('undone_by', models.TextField(blank=True)),
                ('undo_report', models.JSONField(default=list, help_text='What the undo removed, restored and kept.')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='imports', to='core.programme')),
            ],
            options={
                'ordering': ['-id'],
                'triggers': [pgtrigger.compiler.Trigger(name='never_deleted', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot delete rows from % table', TG_TABLE_NAME;", hash='8ab936b4492e5f69d9f0bc6ed86547024a042c2e', operation='DELETE', pgid='pgtrigger_never_deleted_7a2e6', table='core_import', when='BEFORE'))],
            },
        ),
        migrations.CreateModel(
            name='RememberedMapping',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=40)),
                ('signature', models.CharField(help_text='A digest of the headings, in any order.', max_length=64)),
                ('options', models.JSONField()),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.programme')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import')),
            ],
            options={
                'indexes': [models.Index(fields=['programme', 'signature'], name='mapping_by_headings')],
            },
        ),
        migrations.CreateModel(
            name='ImportChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField()),
                ('data', models.BinaryField()),
                ('deflated', models.BooleanField(default=False)),
                ('source', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='core.import')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('source', 'position'), name='import_chunk_unique')],
                'triggers': [pgtrigger.compiler.Trigger(name='never_updated', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='b7e6e3f1129d82087ddaa36df615a862202855da', operation='UPDATE', pgid='pgtrigger_never_updated_c7d80', table='core_importchunk', when='BEFORE'))],
            },
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.TextField()),
                ('kind', models.CharField(max_length=40)),
                ('arguments', models.JSONField(default=dict)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('finished', 'Finished'), ('failed', 'Failed')], db_index=True, default='queued', max_length=20)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('step', models.TextField(blank=True, help_text='What the job is doing now.')),
                ('progress', models.FloatField(default=0, help_text='The share of that step that is done.')),
                ('outcome', models.TextField(blank=True, help_text='What came of the job, or why it failed.')),
                ('link', models.TextField(blank=True, help_text='The page that shows the result.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='started by')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='jobs', to='core.programme')),
            ],
            options={
                'ordering': ['-id'],
                'constraints': [models.CheckConstraint(condition=models.Q(('status__in', ['queued', 'running', 'finished', 'failed'])), name='core_job_status_valid')],
            },
        ),
        migrations.CreateModel(
            name='Download',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file_name', models.TextField()),
                ('size', models.BigIntegerField(help_text='In bytes.')),
                ('created_at', models.DateTimeField(auto_now_add=True, verbose_name='prepared')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='download', to='core.job')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='downloads', to='core.programme')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file_name', models.TextField()),
                ('size', models.BigIntegerField(help_text='In bytes.')),
                ('kind', models.CharField(blank=True, max_length=40)),
                ('options', models.JSONField(default=dict)),
                ('preview', models.JSONField(help_text='What loading it with these options would do.', null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL, verbose_name='uploaded by')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='core.job')),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='uploads', to='core.programme')),
                ('record', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to='core.import')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='UploadChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField()),
                ('data', models.BinaryField()),
                ('deflated', models.BooleanField(default=False)),
                ('upload', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='core.upload')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('upload', 'position'), name='upload_chunk_unique')],
                'triggers': [pgtrigger.compiler.Trigger(name='never_updated', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update rows from % table', TG_TABLE_NAME;", hash='15112abbf2545579b9d65ef72d0cdf1fa59abd54', operation='UPDATE', pgid='pgtrigger_never_updated_82e28', table='core_uploadchunk', when='BEFORE'))],
            },
        ),
        migrations.CreateModel(
            name='DownloadChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveIntegerField()),
                ('data', models.BinaryField()),
                ('deflated', models.BooleanField(default=False)),
                ('download', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='core.download')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('download', 'position'), name='download_chunk_unique')],
            },
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('technician', 'Technician'), ('breeder', 'Breeder'), ('manager', 'Manager')], default='viewer', max_length=20)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('programme', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='core.programme')),
            ],
            options={
                'verbose_name': 'member',
                'ordering': ['user__username'],
                'constraints': [models.UniqueConstraint(fields=('programme', 'user'), name='one_role_per_programme'), models.CheckConstraint(condition=models.Q(('role__in', ['viewer', 'technician', 'breeder', 'manager'])), name='core_membership_role_valid')],
                'triggers': [pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'core.membership', NEW.id, '', 'added', NULL, to_jsonb(NEW)\n    ;\n    RETURN NULL;\n", hash='fa4325f3ff55c65d47e3810e2c2598da4f4ae4e6', operation='INSERT', pgid='pgtrigger_log_insert_3dce9', table='core_membership', when='AFTER')), pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        NEW.programme_id, 'core.membership', NEW.id, '', 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD)) WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='f9b09ffd467c11918f71140118f363b954990fcf', operation='UPDATE', pgid='pgtrigger_log_update_ca816', table='core_membership', when='AFTER')), pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        gone.programme_id, 'core.membership', gone.id, '', 'deleted', to_jsonb(gone), NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='ba5fd9fa3456dfac3cee2074cdf8ba8be2d7c8e3', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_e13ee', referencing='REFERENCING OLD TABLE AS deleted ', table='core_membership', when='AFTER'))],
            },
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', core.models.fields.NameField(help_text='What the token is for.', max_length=255)),
                ('prefix', models.CharField(editable=False, max_length=12, verbose_name='starts with')),
                ('digest', models.CharField(editable=False, max_length=64, unique=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('revoked_at', models.DateTimeField(editable=False, null=True)),
                ('membership', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tokens', to='core.membership', verbose_name='member')),
            ],
            options={
                'verbose_name': 'API token',
                'ordering': ['-created_at'],
                'triggers': [pgtrigger.compiler.Trigger(name='log_insert', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM core_membership WHERE id = NEW.membership_id), 'core.apitoken', NEW.id, NEW.name, 'added', NULL, to_jsonb(NEW) - 'digest'\n    ;\n    RETURN NULL;\n", hash='679d0d9e46b6f7da591d8b819b9accd9644b8976', operation='INSERT', pgid='pgtrigger_log_insert_0543d', table='core_apitoken', when='AFTER')), pgtrigger.compiler.Trigger(name='log_update', sql=pgtrigger.compiler.UpsertTriggerSql(declare='DECLARE becomes jsonb := to_jsonb(NEW);', func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM core_membership WHERE id = NEW.membership_id), 'core.apitoken', NEW.id, NEW.name, 'changed', jsonb_object_agg(key, value), jsonb_object_agg(key, becomes -> key)\n    FROM jsonb_each(to_jsonb(OLD) - 'digest') WHERE value <> becomes -> key HAVING count(*) > 0;\n    RETURN NULL;\n", hash='8e0fb97030a7e8d69813c078c8716522e242880b', operation='UPDATE', pgid='pgtrigger_log_update_88429', table='core_apitoken', when='AFTER')), pgtrigger.compiler.Trigger(name='log_delete', sql=pgtrigger.compiler.UpsertTriggerSql(func="\n    INSERT INTO core_change (at, actor, reason, source_id, programme_id, model, row_id, name, action, before, after)\n    SELECT\n        clock_timestamp(),\n        coalesce(current_setting('winnow.actor', true), ''),\n        coalesce(current_setting('winnow.reason', true), ''),\n        nullif(current_setting('winnow.source', true), '')::bigint,\n        (SELECT programme_id FROM core_membership WHERE id = gone.membership_id), 'core.apitoken', gone.id, gone.name, 'deleted', to_jsonb(gone) - 'digest', NULL\n    FROM deleted AS gone;\n    RETURN NULL;\n", hash='3edccb5a189ffce2993635a0c11125a2fec26f9e', level='STATEMENT', operation='DELETE', pgid='pgtrigger_log_delete_ec862', referencing='REFERENCING OLD TABLE AS deleted ', table='core_apitoken', when='AFTER'))],
            },
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(verbose_name='when')),
                ('actor', models.TextField(verbose_name='who')),
                ('reason', models.TextField(blank=True)),
                ('model', models.TextField()),
                ('row_id', models.BigIntegerField()),
                ('name', models.TextField(blank=True)),
                ('action', models.CharField(choices=[('added', 'Added'), ('changed', 'Changed'), ('deleted', 'Deleted')], max_length=10)),
                ('before', models.JSONField(null=True)),
                ('after', models.JSONField(null=True)),
                ('source', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='core.import')),
                ('programme', models.ForeignKey(db_constraint=False, db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='core.programme')),
            ],
            options={
                'ordering': ['-id'],
                'indexes': [models.Index(fields=['model', 'row_id'], name='change_of_row'), models.Index(condition=models.Q(('source__isnull', False)), fields=['source'], name='change_by_import'), models.Index(fields=['programme', '-id'], name='change_in_programme')],
                'triggers': [pgtrigger.compiler.Trigger(name='permanent', sql=pgtrigger.compiler.UpsertTriggerSql(func="RAISE EXCEPTION 'pgtrigger: Cannot update or delete rows from % table', TG_TABLE_NAME;", hash='50cbe8f7fb68954f8a290273cc08b84cffa804eb', operation='UPDATE OR DELETE', pgid='pgtrigger_permanent_520af', table='core_change', when='BEFORE'))],
            },
        ),
    ]
